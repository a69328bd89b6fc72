//! One tensor's statistics: four reducers in one pass, two quantiles, and the absmax along each axis of a matrix.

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
    pub median: f64,
    /// The magnitude that 99.9% of the items stay within, at which a quantiser might clip them.
    pub clip: f64,
    /// For a matrix that is not empty, the sums of its rows' absmax and of its columns'.
    pub absmax: Option<[f64; 2]>,
}

impl Statistics {
    pub const HEADING: &str = "                    sum           sum of squares  extremes";

    /// `None` unless the tensor holds floats of 16 bits or more.
    pub fn of(tensor: &TensorView, engine: &Engine) -> Result<Option<Self>, Error> {
        match tensor.dtype() {
            Dtype::F16 => Self::in_f64(tensor, engine, device_fn!(|x: f16| x.to_f32() as f64)),
            Dtype::BF16 => Self::in_f64(tensor, engine, device_fn!(|x: bf16| x.to_f32() as f64)),
            Dtype::F32 => Self::in_f64(tensor, engine, device_fn!(|x: f32| x as f64)),
            Dtype::F64 => Self::in_f64(tensor, engine, device_fn!(|x: f64| x)),
            _ => return Ok(None),
        }
        .map(Some)
    }

    fn in_f64<T: Reducible + Pod>(
        tensor: &TensorView,
        engine: &Engine,
        widen: impl Function<T, Output = f64> + Clone,
    ) -> Result<Self, Error> {
        let bytes = tensor.data();
        // The format does not promise that a tensor is aligned.
        let items: Cow<[T]> = bytemuck::try_cast_slice(bytes)
            .map_or_else(|_| bytemuck::pod_collect_to_vec(bytes).into(), Cow::Borrowed);
        let items = engine.upload(&items)?;
        let query = over(&items).map(widen);
        let (sum, squares, extremes) =
            query.clone().reduce((Sum, SumOfSquares, Optional((ArgMin, ArgMax))))?;
        let along =
            |axis| over(query.clone().shape(tensor.shape()).axes(&[axis]).reduce(AbsMax)?).sum();
        let is_matrix = tensor.shape().len() == 2 && !items.is_empty();
        let absmax = if is_matrix { Some([along(1)?, along(0)?]) } else { None };
        let clip = query.clone().map(device_fn!(|x: f64| x.abs())).quantiles(&[0.999])?[0];
        Ok(Self { sum, squares, extremes, median: query.median()?, clip, absmax })
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:23?}  {:23?}  ", self.sum, self.squares)?;
        match self.extremes {
            Some(((low_at, low), (high_at, high))) => {
                write!(
                    f,
                    "{low:?} at {low_at}, {high:?} at {high_at}; median {:?}, 99.9% within {:?}",
                    self.median, self.clip
                )
            }
            None => write!(f, "none"),
        }?;
        self.absmax.map_or(Ok(()), |[rows, columns]| {
            write!(f, "; absmax sums to {rows:?} over rows and {columns:?} over columns")
        })
    }
}
