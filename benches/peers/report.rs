//! Every part's tables: printed as Markdown, and kept for one JSON file.

use std::fmt;
use std::sync::Mutex;

use serde_json::{Value, json};

static FINISHED: Mutex<Vec<Value>> = Mutex::new(Vec::new());

pub enum Cell {
    Empty,
    Text(String),
    /// A figure, and the decimals that are printed.
    Number(f64, usize),
    /// A ratio, and its target if it has one.
    Ratio(f64, Option<f64>),
}

impl Cell {
    pub fn text(text: impl ToString) -> Self {
        Self::Text(text.to_string())
    }

    fn to_json(&self) -> Value {
        match *self {
            Self::Empty => Value::Null,
            Self::Text(ref text) => json!(text),
            Self::Number(number, _) => json!(number),
            Self::Ratio(ratio, target) => json!({ "ratio": ratio, "target": target }),
        }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Empty => Ok(()),
            Self::Text(ref text) => f.write_str(text),
            Self::Number(number, decimals) => write!(f, "{number:.decimals$}"),
            Self::Ratio(ratio, None) => write!(f, "{ratio:.3}"),
            Self::Ratio(ratio, Some(target)) => {
                let verdict = if ratio >= target { "meets" } else { "MISSES" };
                write!(f, "{ratio:.3} ({verdict} {target})")
            }
        }
    }
}

/// It is printed and kept when it is dropped, so a part that fails shows the rows that it has.
pub struct Sheet {
    title: String,
    columns: Vec<String>,
    rows: Vec<Vec<Cell>>,
}

impl Sheet {
    pub fn new(title: impl Into<String>, columns: &[&str]) -> Self {
        let columns = columns.iter().map(ToString::to_string).collect();
        Self { title: title.into(), columns, rows: Vec::new() }
    }

    /// The name is the first cell.
    pub fn row(&mut self, name: impl ToString, cells: impl IntoIterator<Item = Cell>) {
        let row: Vec<_> = [Cell::text(name)].into_iter().chain(cells).collect();
        assert_eq!(row.len(), self.columns.len(), "{}", self.title);
        self.rows.push(row);
    }
}

impl Drop for Sheet {
    fn drop(&mut self) {
        let Self { title, columns, rows } = self;
        println!("\n{title}\n\n| {} |\n|{}", columns.join(" | "), "---|".repeat(columns.len()));
        for row in &*rows {
            println!("|{}", row.iter().map(|cell| format!(" {cell} |")).collect::<String>());
        }
        let rows: Vec<Value> =
            rows.iter().map(|row| row.iter().map(Cell::to_json).collect()).collect();
        FINISHED.lock().unwrap().push(json!({ "title": title, "columns": columns, "rows": rows }));
    }
}

/// All tables so far.
pub fn to_json() -> String {
    format!("{:#}\n", json!(*FINISHED.lock().unwrap()))
}
