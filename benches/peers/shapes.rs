//! The axis rows that every table has.

#[derive(Clone, Copy, PartialEq)]
pub enum Reduction {
    Sum,
    ArgMax,
    Variance,
}

#[derive(Clone, Copy)]
pub struct AxisRow {
    pub reduction: Reduction,
    pub shape: &'static [usize],
    pub axes: &'static [usize],
}

const fn sum(shape: &'static [usize], axes: &'static [usize]) -> AxisRow {
    AxisRow { reduction: Reduction::Sum, shape, axes }
}

pub const AXIS_ROWS: [AxisRow; 11] = [
    sum(&[16384, 16384], &[1]),
    sum(&[16384, 16384], &[0]),
    sum(&[1 << 21, 128], &[1]),
    sum(&[1 << 26, 3], &[1]),
    sum(&[1 << 26, 3], &[0]),
    sum(&[8, 1 << 25], &[1]),
    sum(&[8, 1 << 25], &[0]),
    sum(&[256, 64, 16384], &[0, 2]),
    sum(&[4099, 50257], &[1]),
    AxisRow { reduction: Reduction::ArgMax, shape: &[16384, 16384], axes: &[0] },
    AxisRow { reduction: Reduction::Variance, shape: &[1 << 26, 3], axes: &[0] },
];

/// Evaluates `$body` with `$reducer` as that of a row.
macro_rules! with_reducer {
    ($row:expr, |$reducer:ident| $body:expr) => {
        match $row.reduction {
            crate::shapes::Reduction::Sum => {
                let $reducer = reducible::Sum;
                $body
            }
            crate::shapes::Reduction::ArgMax => {
                let $reducer = reducible::ArgMax;
                $body
            }
            crate::shapes::Reduction::Variance => {
                let $reducer = reducible::Variance::POPULATION;
                $body
            }
        }
    };
}

pub(crate) use with_reducer;

impl AxisRow {
    pub fn count(&self) -> usize {
        self.shape.iter().product()
    }
}

/// The Python peers read a row from this name.
impl std::fmt::Display for AxisRow {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let name = match self.reduction {
            Reduction::Sum => "sum",
            Reduction::ArgMax => "argmax",
            Reduction::Variance => "var",
        };
        write!(f, "{name} of {:?} along {:?}", self.shape, self.axes)
    }
}
