package codec

import (
	"encoding/binary"
	"maps"
	"strings"
	"sync/atomic"
	"time"

	"github.com/cleave/cleave/internal/sortkey"
)

// A time is its instant and the kind of its zone. Any zone but UTC adds its offset then, and its name.
// A zone with rules is found again by that name. If the reading process does not have it, or has one that
// gives another offset, the time gets a fixed zone, and so still shows the same clock.
const (
	zoneUTC = iota
	zoneLocal
	zoneFixed
	zoneRules
)

const instantSize = 12

func appendTime(dst []byte, t time.Time) []byte {
	dst = sortkey.AppendTime(dst, t)
	location := t.Location()
	if location == time.UTC {
		return append(dst, zoneUTC)
	}
	name, offset := t.Zone()
	kind := byte(zoneFixed)
	if location == time.Local {
		kind = zoneLocal
	} else if from, to := t.ZoneBounds(); !from.IsZero() || !to.IsZero() || location.String() != name {
		kind, name = zoneRules, location.String()
	}
	dst = binary.LittleEndian.AppendUint32(append(dst, kind), uint32(offset))
	return append(binary.AppendUvarint(dst, uint64(len(name))), name...)
}

func (d *decoder) time() time.Time {
	t, _, _ := sortkey.CutTime(d.take(instantSize))
	kind := d.number()
	if kind == zoneUTC {
		return t
	}
	offsetBytes := d.take(4)
	name := d.take(d.number())
	if d.failed = d.failed || kind > zoneRules; d.failed {
		return t
	}
	offset := int(int32(binary.LittleEndian.Uint32([]byte(offsetBytes))))
	if kind != zoneFixed {
		location := time.Local
		if kind == zoneRules {
			location = zone{name: name, rules: true}.location()
		}
		t = t.In(location)
		if _, found := t.Zone(); found == offset {
			return t
		}
	}
	return t.In(zone{name: name, offset: offset}.location())
}

type zone struct {
	name   string
	offset int
	rules  bool
}

// Loading a zone reads a file, so zones are cached. The map is replaced, never changed.
var locations atomic.Pointer[map[zone]*time.Location]

const mostLocations = 2048

func (z zone) location() *time.Location {
	var known map[zone]*time.Location
	if m := locations.Load(); m != nil {
		known = *m
	}
	if location := known[z]; location != nil {
		return location
	}
	z.name = strings.Clone(z.name) // it points into the record
	location := time.FixedZone(z.name, z.offset)
	if z.rules {
		if loaded, err := time.LoadLocation(z.name); err == nil {
			location = loaded
		}
	}
	next := map[zone]*time.Location{z: location}
	if len(known) < mostLocations {
		maps.Copy(next, known)
	}
	locations.Store(&next)
	return location
}
