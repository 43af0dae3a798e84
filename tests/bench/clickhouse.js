// Runs each `LABEL SQL` line of stdin in embedded ClickHouse as it arrives, and prints
// `LABEL SECONDS RESULT`.
const session = new (require("chdb").Session)(process.argv[2]);
const lines = require("readline").createInterface({ input: process.stdin });

lines.on("line", (line) => {
    const [, label, sql] = line.match(/^(\S+) (.*)$/);
    const started = performance.now();
    const result = session.query(sql, "TSV");
    console.log(label, (performance.now() - started) / 1000, result.trim());
});
lines.on("close", () => session.close());
