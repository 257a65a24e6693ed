# Starts S3 (SeaweedFS) and Temporal on loopback, and exports the settings that tests and benchmarks read.
# Source it, with weed, temporal and curl on PATH. The servers stop when the shell exits, or at stop_servers.
#
#   CLEAVE_SERVERS      which to start: "s3 temporal" if unset; empty only defines the functions
#   CLEAVE_PORT_OFFSET  added to every port, so that two shells can each have their own servers
# shellcheck shell=bash

declare -a server_pids=()
declare -i server_offset=${CLEAVE_PORT_OFFSET:-0}
server_dir=

# launch_server NAME PORT COMMAND...
launch_server() {
	local name=$1 port=$2
	shift 2
	if (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; then
		echo "cannot start $name: port $port is in use; set CLEAVE_PORT_OFFSET" >&2
		return 1
	fi
	"$@" >"$server_dir/$name.log" 2>&1 </dev/null &
	server_pids+=($!)
}

# await_server NAME COMMAND... repeats the command until it succeeds, while the last server launched lives.
await_server() {
	local name=$1
	local -i deadline=$((SECONDS + 60))
	shift
	until "$@" >/dev/null 2>&1; do
		if ((SECONDS > deadline)) || ! kill -0 "${server_pids[${#server_pids[@]} - 1]}" 2>/dev/null; then
			echo "$name did not start:" >&2
			tail -n 20 "$server_dir/$name.log" >&2
			return 1
		fi
		sleep 0.2
	done
}

s3_request() {
	curl -fsS --max-time 10 --noproxy '*' --aws-sigv4 aws:amz:us-east-1:s3 -u test:testtest \
		-H 'x-amz-content-sha256: UNSIGNED-PAYLOAD' "$@"
}

# Storing an object succeeds only once the volume server is up too.
s3_ready() {
	s3_request -X PUT "$1"
	s3_request -X PUT -d ready "$1/ready" && s3_request -X DELETE "$1/ready"
}

start_s3() {
	server_dir=${server_dir:-$(mktemp -d)}
	local dir=$server_dir/s3
	local -i port=$((18333 + server_offset))
	mkdir -p "$dir"
	echo '{"identities": [{"name": "test", "credentials": [{"accessKey": "test", "secretKey": "testtest"}],
		"actions": ["Admin", "Read", "Write", "List"]}]}' >"$dir/s3.json"
	launch_server s3 "$port" weed -logdir="$dir" server -dir="$dir" -ip=127.0.0.1 -ip.bind=127.0.0.1 \
		-master.telemetry=false -master.port=$((19333 + server_offset)) -volume.port=$((18080 + server_offset)) \
		-filer.port=$((18888 + server_offset)) -master.volumeSizeLimitMB=1024 -volume.max=32 \
		-s3 -s3.port="$port" -s3.port.iceberg=0 -s3.config="$dir/s3.json" \
		-filer.localSocket="$dir/f.sock" -s3.localSocket="$dir/s.sock" || return
	await_server s3 s3_ready "http://127.0.0.1:$port/bucket" || return
	unset AWS_PROFILE AWS_SESSION_TOKEN AWS_ENDPOINT_URL_S3
	export AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=testtest AWS_REGION=us-east-1
	export AWS_ENDPOINT_URL=http://127.0.0.1:$port
	export CLEAVE_TEST_S3="s3://bucket?endpoint=$AWS_ENDPOINT_URL"
}

start_temporal() {
	server_dir=${server_dir:-$(mktemp -d)}
	local -i port=$((17233 + server_offset))
	export TEMPORAL_VERSION_CHECK_DISABLED=1
	launch_server temporal "$port" temporal server start-dev --headless --ip 127.0.0.1 --port "$port" \
		--dynamic-config-value frontend.enableServerVersionCheck=false \
		--dynamic-config-value history.transferProcessorMaxPollRPS=1000 || return
	await_server temporal temporal operator namespace describe --address "127.0.0.1:$port" --namespace default || return
	export CLEAVE_TEST_TEMPORAL=127.0.0.1:$port
}

# The servers hold nothing worth a graceful stop, which takes SeaweedFS many seconds.
stop_servers() {
	if ((${#server_pids[@]})); then
		{ kill -KILL "${server_pids[@]}" && wait "${server_pids[@]}"; } 2>/dev/null || true
	fi
	[[ -z $server_dir ]] || rm -rf "$server_dir"
	server_pids=() server_dir=
	unset CLEAVE_TEST_S3 CLEAVE_TEST_TEMPORAL
}

export AWS_EC2_METADATA_DISABLED=true
for server in ${CLEAVE_SERVERS-s3 temporal}; do
	trap stop_servers EXIT
	"start_$server" || return
done
