//! Tries a new kernel against the CPU on the first items.
//!
//! A method without `#[device]` can outrank one with it, and no macro can see that. The CPU then
//! calls the first and the GPU the second, which only their results can show.

use std::any::TypeId;
use std::collections::HashMap;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{LazyLock, PoisonError, RwLock};

use reduce_core::Backend;
use reduce_core::data::{numbers, show};
use reduce_core::input::Table;
use reduce_core::ir::Program;
use reduce_cpu::{Cpu, Level};
use reduce_cuda::{Cuda, DeviceRows};

use crate::inputs::Located;
use crate::{Error, Reducer};

/// Enough for every kind of merge, and little beside the time to compile.
const ITEMS: usize = 1024;

type Verdict = Result<usize, Error>;

/// For each input and reducer, the number of items that agreed, or the disagreement.
static VERDICTS: LazyLock<RwLock<HashMap<TypeId, Verdict>>> = LazyLock::new(RwLock::default);

/// Runs the trial unless one on about as many items has been run. `real` gives some rows that the
/// reduction reads, since user code must see no others.
pub(crate) fn ensure<L: Table, R: Reducer<L::Row>>(
    gpu: &Cuda,
    rows: &DeviceRows<L>,
    reducer: &R,
    real: impl FnOnce() -> Result<Range<usize>, Error>,
) -> Result<(), Error> {
    let (key, len) = (typeid::of::<(L, R)>(), rows.count().min(ITEMS));
    // The CPU cannot read what the reducer borrows on the GPU, and a capture cannot be waited for.
    if !is_due(key, len)? || rows.has_captures() || gpu.is_capturing() {
        return Ok(());
    }
    let Range { start, end } = real()?;
    // A part's positions start from zero, so a range or a bitmap would give it other rows' items.
    let len_to_try =
        if start > 0 && !Program::of::<L, R>()?.positions.is_empty() { 0 } else { len };
    let verdict = difference(gpu, &rows.part(start..end.min(start + len_to_try)), reducer)?
        .map_or(Ok(len), |text| Err(Error::Disagreement(text)));
    VERDICTS.write().unwrap_or_else(PoisonError::into_inner).insert(key, verdict.clone());
    verdict.map(drop)
}

/// The same on the first rows, for a reduction that runs node by node.
pub(crate) fn ensure_on_first<L: Table, R: Reducer<L::Row>>(
    gpu: &Cuda,
    located: &Located<L>,
    reducer: &R,
) -> Result<(), Error> {
    if !is_due(typeid::of::<(L, R)>(), located.len().min(ITEMS))? {
        return Ok(());
    } else if located.on_host().is_some() {
        // The trial's kernel and that for nodes compile side by side.
        gpu.warm_up::<L, R>(None)?;
    }
    located.first_on_gpu(ITEMS, gpu, |rows| ensure(gpu, rows, reducer, || Ok(0..rows.count())))
}

fn is_due(key: TypeId, len: usize) -> Result<bool, Error> {
    let known = VERDICTS.read().unwrap_or_else(PoisonError::into_inner).get(&key).cloned();
    Ok(len > 2 * known.unwrap_or(Ok(0))?)
}

/// Both results, if they differ though they should not.
fn difference<L: Table, R: Reducer<L::Row>>(
    gpu: &Cuda,
    rows: &DeviceRows<L>,
    reducer: &R,
) -> Result<Option<String>, Error> {
    // An overflow that the GPU wraps is a panic in a debug build, which has to be survived.
    if rows.count() == 0
        || !Program::of::<L, R>()?.is_exact
        || cfg!(all(debug_assertions, panic = "abort"))
    {
        return Ok(None);
    }
    let on_gpu = match gpu.reduce(rows, reducer) {
        // `finish` may need more than these items.
        Err(Error::BadIndex | Error::BadDivision | Error::Panicked | Error::Empty { .. }) => {
            return Ok(None);
        }
        other => other?,
    };
    let copy = rows.download()?;
    let on_cpu =
        catch_unwind(AssertUnwindSafe(|| Cpu(Level::best()).reduce(&copy.rows(), reducer)));
    let Ok(Ok(on_cpu)) = on_cpu else { return Ok(None) };

    // `min` and `max` leave the sign of a zero open, so floats are compared as numbers.
    let is_nan = |number: Result<f64, _>| number.is_ok_and(f64::is_nan);
    let mut pairs = numbers(&on_cpu).into_iter().zip(numbers(&on_gpu));
    Ok(pairs.any(|(a, b)| a != b && !(is_nan(a) && is_nan(b))).then(|| {
        let (len, on_cpu, on_gpu) = (rows.count(), show(&on_cpu), show(&on_gpu));
        format!("the first {len} items give {on_cpu} on the CPU and {on_gpu} on the GPU")
    }))
}
