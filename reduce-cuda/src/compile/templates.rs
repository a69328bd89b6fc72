//! The files in `kernels/`, and their expansion into one self-contained text.
//!
//! NVRTC may be installed without any header, and a source may go to a user's own compiler. So each
//! `#include` is resolved here. Its path starts at `kernels/`.

macro_rules! files {
    ($($path:literal,)+) => {
        &[$(($path, include_str!(concat!("../../kernels/", $path)))),+]
    };
}

/// The path and the text of each template.
const FILES: &[(&str, &str)] = files![
    "collective/block.cuh",
    "collective/fault.cuh",
    "collective/grid.cuh",
    "collective/leaf_prefixes.cuh",
    "collective/look_back.cuh",
    "collective/match.cuh",
    "collective/merge_pieces.cuh",
    "collective/output_buffer.cuh",
    "collective/piece.cuh",
    "collective/run.cuh",
    "collective/scan.cuh",
    "collective/sequence.cuh",
    "collective/starts.cuh",
    "collective/sums.cuh",
    "collective/tally.cuh",
    "collective/thread.cuh",
    "collective/warp.cuh",
    "collective/working.cuh",
    "entry/atomics.cuh",
    "entry/axes.cuh",
    "entry/buckets.cuh",
    "entry/check_keys.cuh",
    "entry/contiguous.cuh",
    "entry/directory.cuh",
    "entry/finish_states.cuh",
    "entry/header.cuh",
    "entry/join.cuh",
    "entry/labels.cuh",
    "entry/leaves.cuh",
    "entry/long_segments.cuh",
    "entry/node.cuh",
    "entry/parameters.cuh",
    "entry/partition.cuh",
    "entry/pick.cuh",
    "entry/prefixes.cuh",
    "entry/report.cuh",
    "entry/results.cuh",
    "entry/runs.cuh",
    "entry/segments.cuh",
    "entry/select.cuh",
    "entry/sorted_labels.cuh",
    "entry/status.cuh",
    "entry/strand_axes.cuh",
    "entry/strand_segments.cuh",
    "entry/strips.cuh",
    "entry/survey.cuh",
    "entry/tables.cuh",
    "entry/tally_axes.cuh",
    "entry/tally_keys.cuh",
    "entry/tally_segments.cuh",
    "entry/whole.cuh",
    "entry/wide_prefixes.cuh",
    "entry/wide_windows.cuh",
    "entry/windows.cuh",
    "entry/zip.cuh",
    "find/picker.cuh",
    "find/table.cuh",
    "keys/fields.cuh",
    "keys/rows.cuh",
    "keys/sorted_tile.cuh",
    "keys/spans.cuh",
    "keys/words.cuh",
    "load/cells.cuh",
    "load/chain.cuh",
    "load/copy.cuh",
    "load/input.cuh",
    "load/offsets.cuh",
    "load/ragged.cuh",
    "load/slots.cuh",
    "load/spans.cuh",
    "load/stage.cuh",
    "load/tiles.cuh",
    "load/unpack.cuh",
    "load/view.cuh",
    "load/walk.cuh",
    "load/words.cuh",
    "scalar/checked.cuh",
    "scalar/data.cuh",
    "scalar/divide.cuh",
    "scalar/hardware.cuh",
    "scalar/indices.cuh",
    "scalar/int128.cuh",
    "scalar/parts.cuh",
    "scalar/primitives.cuh",
    "scalar/rules.cuh",
    "scalar/runtime.cuh",
    "scalar/shared.cuh",
    "scalar/types.cuh",
    "scalar/unfused.cuh",
    "select/picks.cuh",
    "select/radix.cuh",
    "select/sample.cuh",
    "select/search.cuh",
    "select/sort.cuh",
    "select/word.cuh",
    "select/words.cuh",
    "strands/classes.cuh",
    "strands/piece.cuh",
    "tallies/table.cuh",
];

/// A template includes the code that was generated for its kernel by this name.
const GENERATED: &str = "generated.cuh";

/// The template that defines all that generated code may call.
pub const RUNTIME: &str = "scalar/runtime.cuh";

/// The template that only a GPU's compiler takes.
pub const HARDWARE: &str = "scalar/hardware.cuh";

/// Expands templates, each at most once.
pub struct Expander<'a> {
    generated: &'a str,
    seen: Vec<&'static str>,
}

impl<'a> Expander<'a> {
    /// Starts a source in which `generated` stands for `generated.cuh`.
    pub fn new(generated: &'a str) -> Self {
        Self { generated, seen: Vec::new() }
    }

    /// Returns the template at `path` with all that it includes, less whatever was returned before.
    pub fn expand(&mut self, path: &'static str) -> String {
        if self.seen.contains(&path) {
            return String::new();
        }
        self.seen.push(path);
        if path == GENERATED {
            return self.expand(RUNTIME) + self.generated + "\n";
        }
        let (_, file) = FILES.iter().find(|(known, _)| *known == path).expect("it is a template");
        let mut text = String::new();
        for line in file.lines().filter(|&line| line != "#pragma once") {
            match line.strip_prefix("#include \"").and_then(|rest| rest.strip_suffix('"')) {
                Some(included) => text += &self.expand(included),
                None if line.is_empty() && text.ends_with("\n\n") => {}
                None => text.extend([line, "\n"]),
            }
        }
        if text.ends_with("\n\n") { text } else { text + "\n" }
    }
}

/// Makes `source` hold its 128-bit integers in two words, as it would for a compiler without `__int128`.
pub fn without_int128(source: &str) -> String {
    format!("#define NO_INT128\n{source}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_template_is_guarded_and_expands_to_a_text_without_includes() {
        for (path, file) in FILES {
            let text = Expander::new("").expand(path);
            assert!(file.contains("#pragma once"), "{path}");
            assert!(!text.contains("#include") && !text.contains("#pragma once"), "{path}");
        }
    }
}
