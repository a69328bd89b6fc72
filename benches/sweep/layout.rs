//! The groupings and layouts that each reducer meets.

/// A grouping of so many items, which are a multiple of [`UNIT`].
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Whole,
    /// All items under a bitmap that keeps half of them.
    Bitmap,
    /// All items, in [`PARTS`] arrays of lengths that grow.
    Chain,
    /// All items of a transposed matrix with so many columns in memory.
    Transposed(usize),
    /// Each of the rows with this length.
    Rows(usize),
    /// Each of so many columns.
    Columns(usize),
    /// Each channel of each image of `[images, 4, 32, 32]`, which lies with its channels last.
    Channels,
    /// Segments of this length, but for the last.
    Segments(usize),
    /// Runs of this length.
    Runs(usize),
    /// So many random keys.
    Keys(usize),
}

pub const LAYOUTS: [Layout; 13] = [
    Layout::Whole,
    Layout::Bitmap,
    Layout::Chain,
    Layout::Transposed(1024),
    Layout::Rows(4096),
    Layout::Rows(64),
    Layout::Columns(4),
    Layout::Columns(1024),
    Layout::Channels,
    Layout::Segments(100),
    Layout::Segments(10_000),
    Layout::Runs(256),
    Layout::Keys(64),
];

pub const UNIT: usize = 4096;
pub const PARTS: usize = 100;

impl Layout {
    /// `with_torch.py` reads this name.
    pub fn name(self) -> String {
        match self {
            Self::Whole => "whole".into(),
            Self::Bitmap => "bitmap".into(),
            Self::Chain => "chain".into(),
            Self::Transposed(len) => format!("transposed {len}"),
            Self::Rows(len) => format!("rows {len}"),
            Self::Columns(count) => format!("columns {count}"),
            Self::Channels => "channels".into(),
            Self::Segments(len) => format!("segments {len}"),
            Self::Runs(len) => format!("runs {len}"),
            Self::Keys(count) => format!("keys {count}"),
        }
    }

    pub fn groups(self, len: usize) -> usize {
        match self {
            Self::Whole | Self::Bitmap | Self::Chain | Self::Transposed(_) => 1,
            Self::Rows(each) | Self::Segments(each) | Self::Runs(each) => len.div_ceil(each),
            Self::Columns(count) | Self::Keys(count) => count,
            Self::Channels => len / 1024,
        }
    }

    /// The shape, the strides and the reduced axes, if the layout is a view.
    pub fn view(self, len: usize) -> Option<(Vec<usize>, Vec<isize>, &'static [usize])> {
        Some(match self {
            Self::Transposed(each) => (vec![each, len / each], vec![1, each as isize], &[0, 1]),
            Self::Rows(each) => (vec![len / each, each], vec![each as isize, 1], &[1]),
            Self::Columns(each) => (vec![len / each, each], vec![each as isize, 1], &[0]),
            Self::Channels => (vec![len / 4096, 4, 32, 32], vec![4096, 1, 128, 4], &[2, 3]),
            _ => return None,
        })
    }

    /// The offsets or the keys, or the ends of a chain's parts. Other layouts have none.
    pub fn integers(self, len: usize) -> Vec<u32> {
        let mut rng = fastrand::Rng::with_seed(2);
        match self {
            Self::Chain => {
                (0..=PARTS).map(|part| (len * part * part / (PARTS * PARTS)) as u32).collect()
            }
            Self::Segments(each) => (0..len as u32).step_by(each).chain([len as u32]).collect(),
            Self::Runs(each) => (0..len as u32).map(|row| row / each as u32).collect(),
            Self::Keys(count) => (0..len).map(|_| rng.u32(..count as u32)).collect(),
            _ => Vec::new(),
        }
    }
}
