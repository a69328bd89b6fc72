//! One tensor's statistics: four reducers in one pass.

use std::borrow::Cow;
use std::fmt;

use bytemuck::Pod;
use reducible::half::{bf16, f16};
use reducible::prelude::*;
use reducible::{Error, Function};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

/// An index and the value there.
type Extreme = (usize, f64);

pub struct Statistics {
    pub sum: f64,
    pub squares: f64,
    /// The least and the greatest, unless the tensor is empty.
    pub extremes: Option<(Extreme, Extreme)>,
}

impl Statistics {
    pub const HEADING: &str = "                    sum           sum of squares  extremes";

    /// `None` unless the tensor holds floats of 16 bits or more.
    pub fn of(tensor: &TensorView, engine: &Engine) -> Result<Option<Self>, Error> {
        let bytes = tensor.data();
        match tensor.dtype() {
            Dtype::F16 => Self::in_f64(bytes, engine, device_fn!(|x: f16| x.to_f32() as f64)),
            Dtype::BF16 => Self::in_f64(bytes, engine, device_fn!(|x: bf16| x.to_f32() as f64)),
            Dtype::F32 => Self::in_f64(bytes, engine, device_fn!(|x: f32| x as f64)),
            Dtype::F64 => Self::in_f64(bytes, engine, device_fn!(|x: f64| x)),
            _ => return Ok(None),
        }
        .map(Some)
    }

    fn in_f64<T: Reducible + Pod>(
        bytes: &[u8],
        engine: &Engine,
        widen: impl Function<T, Output = f64>,
    ) -> Result<Self, Error> {
        // The format does not promise that a tensor is aligned.
        let items: Cow<[T]> = bytemuck::try_cast_slice(bytes)
            .map_or_else(|_| bytemuck::pod_collect_to_vec(bytes).into(), Cow::Borrowed);
        let (sum, squares, extremes) = over(&*items).on(engine).map(widen).reduce((
            Sum,
            SumOfSquares,
            Optional((ArgMin, ArgMax)),
        ))?;
        Ok(Self { sum, squares, extremes })
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:23?}  {:23?}  ", self.sum, self.squares)?;
        match self.extremes {
            Some(((low_at, low), (high_at, high))) => {
                write!(f, "{low:?} at {low_at}, {high:?} at {high_at}")
            }
            None => write!(f, "none"),
        }
    }
}
