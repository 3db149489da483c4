//! A case's results, as a table or as JSON.

use std::io::{self, Write};
use std::time::Duration;

use anyroc_core::error::Result;
use serde_json::{Value, json};

use super::Item;
use super::measure::{Row, Verdict};

/// The fastest first, and those that refuse last.
pub fn sort(rows: &mut [Row]) {
    rows.sort_by_key(|row| match row.verdict {
        Verdict::Right(time) => (0, time),
        Verdict::Wrong(_) | Verdict::Failed(_) => (1, Duration::ZERO),
        Verdict::Refused(_) => (2, Duration::ZERO),
    });
}

fn gigaflops(item: &Item, time: Duration) -> f64 {
    item.workload.operations() / time.as_nanos().max(1) as f64
}

pub fn table(out: &mut impl Write, item: &Item, rows: &Result<Vec<Row>>) -> io::Result<()> {
    let rows = match rows {
        Ok(rows) => rows,
        Err(error) => return writeln!(out, "  FAILED: {error}"),
    };
    let width = rows.iter().map(|row| row.solver.len()).max().unwrap_or(0);
    for Row { solver, is_default, verdict } in rows {
        let text = match verdict {
            Verdict::Right(time) => {
                format!("{:10.4} ms {:10.1} GFLOP/s  ok", time.as_secs_f64() * 1e3, gigaflops(item, *time))
            }
            Verdict::Wrong(mismatch) => format!("WRONG: {mismatch}"),
            Verdict::Failed(cause) => format!("FAILED: {cause}"),
            Verdict::Refused(reason) => format!("refuses: {reason}"),
        };
        writeln!(out, "  {solver:width$}  {text}{}", if *is_default { "  (default)" } else { "" })?;
    }
    Ok(())
}

pub fn json(item: &Item, rows: &Result<Vec<Row>>) -> Value {
    let solver = |&Row { solver, is_default, ref verdict }: &Row| {
        let (status, reason) = match verdict {
            &Verdict::Right(time) => {
                let (milliseconds, gflops) =
                    (time.as_nanos() as f64 / 1e6, (gigaflops(item, time) * 1e3).round() / 1e3);
                return json!({
                    "name": solver, "default": is_default, "status": "ok", "milliseconds": milliseconds, "gflops": gflops
                });
            }
            Verdict::Wrong(reason) => ("wrong", reason),
            Verdict::Failed(reason) => ("failed", reason),
            Verdict::Refused(reason) => ("refused", reason),
        };
        json!({ "name": solver, "default": is_default, "status": status, "reason": reason })
    };
    let mut problem = json!({ "command": item.command, "calls": item.calls });
    match rows {
        Ok(rows) => problem["solvers"] = Vec::from_iter(rows.iter().map(solver)).into(),
        Err(error) => problem["error"] = error.to_string().into(),
    }
    problem
}
