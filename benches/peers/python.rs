//! Runs a Python peer on the same items.

use std::process::{Command, Stdio};

use crate::Fallible;

/// A row's name, and its microseconds in each of the script's libraries.
type Row = (String, Vec<f64>);

/// The versions that `script` prints, and then its rows. It gets a file of the items, and `names`.
pub fn times(script: &str, noise: &[u64], names: &[String]) -> Fallible<(String, Vec<Row>)> {
    let folder = tempfile::tempdir()?;
    let (path, items) = (folder.path().join("peer.py"), folder.path().join("items"));
    std::fs::write(&path, script)?;
    std::fs::write(folder.path().join("rows.py"), include_str!("rows.py"))?;
    std::fs::write(&items, bytemuck::cast_slice(noise))?;
    let run =
        (Command::new("python3").args([path, items]).args(names).stderr(Stdio::inherit()).output())
            .map_err(|error| format!("python3, which runs some peers, did not start: {error}"))?;
    if !run.status.success() {
        return Err(
            "a Python peer failed: docs/performance.md names the packages that each part needs"
                .into(),
        );
    }

    let output = String::from_utf8(run.stdout)?;
    let (versions, rows) = output.split_once('\n').ok_or("a Python peer printed nothing")?;
    let parse = |row: &str| {
        let (name, times) = row.split_once('\t').ok_or("a row has no times")?;
        Ok((name.to_owned(), times.split('\t').map(str::parse).collect::<Result<_, _>>()?))
    };
    Ok((versions.to_owned(), rows.lines().map(parse).collect::<Fallible<_>>()?))
}
