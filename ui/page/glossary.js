// What the operators and ship strategies mean, for someone who has never seen them.

/** A caption for the graph, and the whole story. @type {Record<string, [string, string] | undefined>} */
const kindWords = {
  Combine: ["merges equal keys early",
    "Merges the records of each key on the thread that made them, before the shuffle. A word that occurs a million times " +
    "then travels as a few partial counts."],
  LocalSample: ["draws keys at random",
    "To cut the data into equal ranges, the job must know how its keys are spread. So each thread draws a small random " +
    "sample of the keys that it sees. A file that can be read at any place is probed instead of read twice."],
  GlobalSample: ["pools the samples",
    "Merges the threads' samples into one fair sample of all the data. It sees only the sampled keys, so one task is enough."],
  Boundaries: ["picks the splitting keys",
    "Sorts the sample and picks evenly spaced keys from it. They divide the keys into many small buckets, and every " +
    "thread gets a copy. A very common key gets a bucket of its own."],
  AssignRange: ["finds each record's bucket",
    "Looks up each record's key among the boundaries, and sends the record to that bucket. It cannot start until the " +
    "boundaries exist."],
  Cuts: ["cuts parts by exact counts",
    "Decides where each part ends, from exact counts of the records. So a poor sample can make the job slower, but " +
    "never its parts uneven."],
  RemoveIndex: ["drops the bucket number",
    "Hands the records on without their bucket number. This takes no time, since that number is only the place " +
    "where a record is stored."],
  StepInput: ["this step's records",
    "What each step of the iteration starts from: its input in the first step, and then the result of the step before."],
  Iterate: ["",
    "Runs the operators in its frame again and again, and hands on the last result. Rows inside add up all steps."],
};

/** @type {Record<string, string | undefined>} */
const shipWords = {
  forward: "records stay in their partition",
  range: "records go to the part whose range holds their key",
  exchange: "records go to the bucket that AssignRange chose",
  hash: "records go to a part by the hash of their key",
  custom: "the program picks each record's part",
  rebalance: "records are dealt into equal runs",
  gather: "all records go to one task",
  broadcast: "every task gets all the records",
};

/** @type {Record<string, string | undefined>} */
const cutWords = {
  rows: "cut for equal rows",
  bytes: "cut for equal bytes as written",
  weight: "cut for equal weight, by the program's own measure",
  bounds: "cut at the given bounds",
  buckets: "left as the sample drew them: no step needs exact parts",
};
