//! Views as the arguments that `view.cuh` describes.

use reduce_core::shape::{self, MAX_DIMENSIONS};

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Divisor {
    value: u64,
    inverse: u64,
}

impl Divisor {
    pub fn new(value: usize) -> Self {
        let value = value.max(1) as u64;
        Self { value, inverse: u64::MAX / value }
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
struct Dimension {
    len: Divisor,
    stride: i64,
}

#[repr(C)]
pub struct View {
    offset: u64,
    dimensions: [Dimension; MAX_DIMENSIONS],
}

impl View {
    pub fn new(view: &shape::View) -> Self {
        let mut dimensions = [Dimension::default(); _];
        for (place, own) in dimensions.iter_mut().zip(view.dimensions().iter().rev()) {
            *place = Dimension { len: Divisor::new(own.len), stride: own.stride as i64 };
        }
        Self { offset: view.offset() as u64, dimensions }
    }
}
