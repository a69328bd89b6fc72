//! Statistics of each tensor in a safetensors file, on each backend present.
//!
//! `cargo run --release --example weights -- FILE.safetensors`

mod statistics;
#[cfg(test)]
mod tests;

use std::error::Error;
use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use reducible::Engine;
use safetensors::SafeTensors;

use crate::statistics::Statistics;

fn main() -> ExitCode {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let [path] = &arguments[..] else {
        eprintln!("usage: weights FILE.safetensors");
        return ExitCode::from(2);
    };
    let engines: Vec<_> = [Engine::cpu()].into_iter().chain(Engine::cuda(0)).collect();
    match report(Path::new(path), &engines, &mut io::stdout().lock()) {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has seen enough, as with `| head`.
        Err(error)
            if error.downcast_ref().map(io::Error::kind) == Some(io::ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{}", format!("weights: {}: {error}", path.display()).replace('\n', " "));
            ExitCode::FAILURE
        }
    }
}

/// Prints a table for each engine, and fails if their bits differ.
fn report(path: &Path, engines: &[Engine], out: &mut impl Write) -> Result<(), Box<dyn Error>> {
    let bytes = std::fs::read(path)?;
    let file = SafeTensors::deserialize(&bytes)
        .map_err(|error| format!("not a whole safetensors file: {error}"))?;
    let mut tensors = file.tensors();
    tensors.sort_by(|a, b| a.0.cmp(&b.0));
    let width = tensors.iter().map(|(name, _)| name.len()).max().unwrap_or(0);

    let mut tables = Vec::new();
    for engine in engines {
        let mut table = format!("{:width$}  {:>9}  {}\n", "tensor", "items", Statistics::HEADING);
        let (mut counted, mut floats, mut squares) = (0, 0, 0.0);
        for (name, tensor) in &tensors {
            let (name, len) =
                (name.escape_debug().to_string(), tensor.shape().iter().product::<usize>());
            let columns = match Statistics::of(tensor, engine)? {
                Some(statistics) => {
                    (counted, floats, squares) =
                        (counted + 1, floats + len, squares + statistics.squares);
                    statistics.to_string()
                }
                None => format!("skipped: {}", tensor.dtype()),
            };
            table += &format!("{name:width$}  {len:>9}  {columns}\n");
        }
        table +=
            &format!("{counted} tensors, {floats} floats, global L2 norm {}\n", f64::sqrt(squares));
        writeln!(out, "{engine}\n{table}")?;
        tables.push(table);
    }

    // A float is printed in enough digits to tell it from any other.
    match &tables[..] {
        [first, rest @ ..] if rest.iter().any(|table| table != first) => {
            Err("the backends differ".into())
        }
        [_, _, ..] => Ok(writeln!(out, "The bits agree on every backend.")?),
        _ => Ok(()),
    }
}
