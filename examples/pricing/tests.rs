use std::fmt::Write as _;
use std::process::Command;

use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Float64Type, UInt8Type};

use super::summary::{LAST_DAY, summarise, values};
use super::*;

const LEN: usize = 60_000;

fn table() -> arrow_array::RecordBatch {
    let mut rng = fastrand::Rng::with_seed(1);
    lines::batch(&Vec::from_iter((0..LEN).map(|_| rng.u64(..))))
}

/// Some of the shortest batches have no null and so no bitmap, and the bitmap of a slice starts within a byte.
fn any_batches_agree(engine: &Engine) -> Result<(), Error> {
    let (whole, table) = (summary_of(LEN, LEN, &Engine::cpu())?, table());
    assert_eq!(whole.len(), 6);
    for batch_len in [13, 1000, 8192, LEN] {
        assert_eq!(summary_of(LEN, batch_len, engine)?, whole);
    }
    let slices = (0..LEN).step_by(4099).map(|start| table.slice(start, 4099.min(LEN - start)));
    assert_eq!(summarise(slices, engine)?, whole);
    Ok(())
}

#[test]
fn any_batches_give_the_same_bits_on_the_cpu() -> Result<(), Error> {
    any_batches_agree(&Engine::cpu())
}

#[test]
#[ignore = "needs a GPU"]
fn any_batches_give_the_same_bits_on_the_gpu() -> Result<(), Error> {
    any_batches_agree(&Engine::cuda(0)?)
}

#[test]
#[ignore = "needs Python with DuckDB"]
fn the_values_are_those_of_duckdb() -> Result<(), Box<dyn std::error::Error>> {
    const SCRIPT: &str = r#"
import sys, duckdb
lines = duckdb.read_csv(sys.argv[1], header=True)
for row in duckdb.execute("""
    select flag, status, sum(quantity), sum(price), sum(price * (1 - discount)), sum(price * (1 - discount) * (1 + tax)),
        avg(quantity), avg(price), avg(discount), count(*)
    from lines where shipped <= ? group by flag, status order by flag, status""", [int(sys.argv[2])]).fetchall():
    print(*row)
"#;
    let (table, folder) = (table(), tempfile::tempdir()?);
    let mut csv = "quantity,price,discount,tax,flag,status,shipped\n".to_owned();
    let mut floats = ["quantity", "price", "discount", "tax"]
        .map(|name| table[name].as_primitive::<Float64Type>().iter());
    for row in 0..LEN {
        let cells = floats.each_mut().map(|column| {
            column.next().flatten().map_or(String::new(), |value| format!("{value:?}"))
        });
        let [flag, status] = ["flag", "status"].map(|name| values::<UInt8Type>(&table, name)[row]);
        writeln!(
            csv,
            "{},{flag},{status},{}",
            cells.join(","),
            values::<Date32Type>(&table, "shipped")[row]
        )?;
    }
    let path = folder.path().join("lines.csv");
    std::fs::write(&path, csv)?;
    let run = Command::new("python3")
        .args(["-c", SCRIPT])
        .arg(path)
        .arg(LAST_DAY.to_string())
        .output()?;
    assert!(run.status.success(), "{}", String::from_utf8_lossy(&run.stderr));

    let theirs = String::from_utf8(run.stdout)?
        .split_whitespace()
        .map(str::parse)
        .collect::<Result<Vec<f64>, _>>()?;
    let rows = summary_of(LEN, 8192, &Engine::cpu())?.into_iter();
    let ours = Vec::from_iter(rows.flat_map(|((flag, status), totals)| {
        [flag.into(), status.into()].into_iter().chain(totals.row())
    }));
    assert_eq!(theirs.len(), ours.len());
    theirs.iter().zip(ours).for_each(|(theirs, ours)| {
        assert!((theirs - ours).abs() <= ours * 1e-12, "{theirs} and {ours}")
    });
    Ok(())
}
