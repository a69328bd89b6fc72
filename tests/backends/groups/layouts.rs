//! Seeded shapes, offsets and keys.

use fastrand::Rng;
use reduce_core::shape::{Axes, View};

/// How some rows fall into groups.
#[derive(Clone)]
pub enum Layout {
    Axes { offset: usize, shape: Vec<usize>, strides: Vec<isize>, axes: Vec<usize> },
    Segments(Vec<i64>),
    Keys(Vec<u32>, usize),
}

impl Layout {
    /// Its axes as a backend gets them, if it has any.
    pub fn axes(&self) -> Option<Axes> {
        let Self::Axes { offset, shape, strides, axes } = self else { return None };
        Some(Axes::new(&View::strided(*offset, shape, strides, usize::MAX).unwrap(), axes).unwrap())
    }

    /// The rows that it needs.
    pub fn rows(&self) -> usize {
        match self {
            Self::Axes { .. } => self.axes().unwrap().span().end,
            Self::Segments(offsets) => offsets[offsets.len() - 1] as usize,
            Self::Keys(keys, _) => keys.len(),
        }
    }
}

impl std::fmt::Display for Layout {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Axes { offset, shape, strides, axes } => {
                write!(
                    f,
                    "the axes {axes:?} of {shape:?} with the strides {strides:?} from {offset}"
                )
            }
            Self::Segments(offsets) => write!(f, "{} offsets up to {}", offsets.len(), self.rows()),
            Self::Keys(keys, count) => write!(f, "{} keys below {count}", keys.len()),
        }
    }
}

fn view(offset: usize, shape: &[usize], strides: &[isize], axes: &[usize]) -> Layout {
    Layout::Axes { offset, shape: shape.to_vec(), strides: strides.to_vec(), axes: axes.to_vec() }
}

pub fn dense(shape: &[usize], axes: &[usize]) -> Layout {
    let stride = |axis: usize| shape[axis + 1..].iter().product::<usize>() as isize;
    view(0, shape, &Vec::from_iter((0..shape.len()).map(stride)), axes)
}

/// Groups of many stretches of consecutive items: aligned, skewed, reversed and repeated ones. The last
/// fill no whole tiles.
pub fn stretches() -> Vec<Layout> {
    vec![
        dense(&[5, 3, 2048], &[0, 2]),
        dense(&[3, 2, 3 << 13], &[0, 2]),
        view(0, &[7, 4096], &[4099, 1], &[0, 1]),
        view(9000, &[2, 3, 3, 2048], &[20_000, -4500, 0, 1], &[1, 2, 3]),
        dense(&[5, 3, 2064], &[0, 2]),
    ]
}

/// Transposed and permuted views. The strips of the first four have a length with a large power of two in it.
pub fn transposed() -> Vec<Layout> {
    vec![
        view(0, &[37, 1024], &[1, 37], &[0, 1]),
        view(2, &[3, 3 << 12], &[-1, 3], &[0, 1]),
        view(0, &[2, 2, 5, 1536], &[7680, 15_360, 1, 5], &[1, 2, 3]),
        view(0, &[70, 3, 512], &[1, 35_840, 70], &[0, 2]),
        view(0, &[37, 1000], &[1, 37], &[0, 1]),
        view(2, &[3, 7001], &[-1, 3], &[0, 1]),
        view(0, &[2, 3, 17, 515], &[8755, 17_510, 1, 17], &[1, 2, 3]),
        view(0, &[70, 99], &[1, 70], &[0, 1]),
    ]
}

/// A number up to `most`, with each order of magnitude as likely, and often next to a power of two.
fn length(rng: &mut Rng, most: usize) -> usize {
    let power = 1 << rng.u32(..=most.max(1).ilog2());
    [power - 1, power, power + 1, power + rng.usize(..power)][rng.usize(..4)].min(most)
}

/// A view of up to `most` items in up to 12 dimensions, which are permuted, reversed, repeated and
/// spread out at random.
pub fn strided(rng: &mut Rng, most: usize) -> Layout {
    let (mut dimensions, mut room, mut step, mut offset) = (Vec::new(), most, 1, rng.usize(..5));
    let count = if rng.u32(..6) == 0 { 12 } else { rng.usize(1..=4) };
    for _ in 0..count {
        let len = length(rng, if count == 12 { room.min(3) } else { room }).max(1);
        step *= if rng.u32(..8) == 0 && count < 12 { 2 } else { 1 };
        let stride = step as isize * [1, 1, 1, 1, -1, -1, 0][rng.usize(..7)];
        offset += (len - 1) * stride.min(0).unsigned_abs();
        dimensions.insert(0, (len, stride));
        (room, step) = (room / len, step * len + usize::from(rng.u32(..4) == 0));
    }
    if rng.bool() {
        rng.shuffle(&mut dimensions);
    }
    let (shape, strides): (Vec<_>, Vec<_>) = dimensions.into_iter().unzip();
    let axes: Vec<_> = (0..count).filter(|_| rng.bool()).collect();
    Layout::Axes { offset, shape, strides, axes }
}

/// Segments from `first` on, with lengths from `len` until they have `total` rows, counting one more
/// for each.
pub fn segments(first: usize, total: usize, mut len: impl FnMut(usize) -> usize) -> Layout {
    let (mut offsets, mut end) = (vec![first as i64], first);
    while end + offsets.len() < total {
        end = total.min(end + len(offsets.len()));
        offsets.push(end as i64);
    }
    Layout::Segments(offsets)
}

/// Segments of up to `most` rows in all: even ones, mixed ones, and one huge among tiny ones.
pub fn spreads(rng: &mut Rng, most: usize) -> Vec<Layout> {
    let even = [0, 1, 8, 17, 33, 65, 512, 1025].map(|len| segments(len % 3, most / 8, |_| len));
    let mixed = [40, 300, 3000, most].map(|longest| segments(7, most, |_| length(rng, longest)));
    let skewed = segments(0, most, |number| if number == 100 { most / 4 * 3 } else { 16 });
    even.into_iter().chain(mixed).chain([skewed, Layout::Segments(vec![3])]).collect()
}

/// Keys below `count`, of which the low ones are the most common.
pub fn keys(rng: &mut Rng, len: usize, count: usize) -> Layout {
    let key = |_| if rng.bool() { rng.usize(..count) } else { length(rng, count - 1) } as u32;
    Layout::Keys((0..len).map(key).collect(), count)
}

/// Keys in about `len` rows: few and many, uneven, sorted, in runs, and all the same. Most layouts have empty groups.
pub fn key_spreads(len: usize) -> Vec<Layout> {
    let rng = &mut Rng::with_seed(8);
    let made = |count: usize, key: &dyn Fn(usize) -> usize| {
        Layout::Keys((0..len).map(|row| (key(row) % count) as u32).collect(), count)
    };
    vec![
        keys(rng, len + 1, 16),
        keys(rng, 0, 1000),
        keys(rng, len - 1, 1024),
        keys(rng, len, 300_000),
        made(1000, &|row| row * 13 / len * 77),
        made(300_000, &|row| row / 23 * 41),
        // Each rare key has a leaf that goes on through many spans.
        made(1000, &|row| if row % 997 == 0 { row / 997 % 19 } else { 999 }),
        made(300_000, &|_| 299_999),
        keys(rng, 33, 300_000),
    ]
}

/// One layout for each way through the backends, of about `most` rows.
pub fn each_kind(most: usize) -> Vec<Layout> {
    let rng = &mut Rng::with_seed(3);
    vec![
        dense(&[most / 3, 3], &[1]),
        dense(&[most / 100, 100], &[1]),
        dense(&[3, (most / 3) | 1], &[1]),
        dense(&[most / 3, 3], &[0]),
        dense(&[most / 41, 41], &[0]),
        segments(2, most, |number| if number == 9 { most / 2 } else { 1 + length(rng, most / 50) }),
        keys(rng, most, 7),
    ]
}
