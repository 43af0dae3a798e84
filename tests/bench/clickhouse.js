// Runs each `LABEL SQL` line of stdin in embedded ClickHouse, and prints `LABEL SECONDS RESULT`.
const session = new (require("chdb").Session)(process.argv[2]);

for (const [, label, sql] of require("fs").readFileSync(0, "utf8").matchAll(/^(\S+) (.*)$/gm)) {
    const started = performance.now();
    const result = session.query(sql, "TSV");
    console.log(label, (performance.now() - started) / 1000, result.trim());
}
session.close();
