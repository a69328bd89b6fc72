//! Array reductions, written once in plain Rust on your own types, with the same bits from every CPU and
//! NVIDIA GPU. The backend is picked at run time, and the build needs no CUDA.
//!
//! ```
//! use reducible::prelude::*;
//!
//! let xs = Engine::auto().upload(&[1.0_f32, 4.0, 2.5, 0.5])?; // to a GPU, if there is one
//! assert_eq!(over(&xs).reduce((Mean, ArgMax))?, (2.0, (1, 4.0)));
//! assert_eq!(over(&xs).map(device_fn!(|x: f32| x * x)).sum()?, 23.5);
//! assert_eq!(over(&xs).shape(&[2, 2]).axes(&[0]).max()?, [2.5, 4.0]);
//! # Ok::<(), reducible::Error>(())
//! ```
//!
//! | For | See |
//! |---|---|
//! | Inputs, adaptors, groups and terminals | [`over`], [`Source`], [`Query`], [`Query::group_by`] |
//! | Broadcasts, all pairs and many arrays | [`broadcast`], [`strided`], [`pairs`], [`chain`] |
//! | Scans, rolling statistics and ranks | [`Query::prefixes`], [`Query::windows`], [`Query::top_k`], [`Query::quantiles`] |
//! | The built-in reducers | [`prelude`] |
//! | Your own types, operators and reducers | [`Reducible`](trait@Reducible), [`Monoid`](trait@Monoid), [`Reducer`], [`device`], [`device_fn!`], [`check`] |
//! | Where work runs | [`Engine`], [`Buffer`] |
//! | Your own GPU code | [`Queue`], [`RawView`], [`kernel`] |
//! | Data in pieces | [`Running`], [`RunningGroups`], [`Partial`] |
//!
//! The package's `README.md` and `docs` folder are the manual, with the figures and the limits.

// Generated code names everything through `::reducible`.
extern crate self as reducible;

pub mod check;
mod engine;
mod interop;
mod pieces;
mod query;
mod source;

pub use engine::{Engine, Explanation, Queue};
#[cfg(feature = "cudarc-0_19")]
pub use interop::cudarc_0_19;
#[cfg(feature = "ndarray-0_17")]
pub use interop::ndarray_0_17;
pub use interop::{RawView, Stream, kernel};
pub use pieces::{Batches, Partial, Running, RunningGroups, Shards};
pub use query::{Bottom, Grouping, Keys, Many, Quantiles, Query, Selection, Top, over};
pub use reduce_core::algebra::adaptors::{Pipeline, filtered, mapped};
pub use reduce_core::algebra::function::Function;
pub use reduce_core::reducers::{
    AbsMax, All, Any, ArgMax, ArgMin, BinCount, Bins, BitAnd, BitOr, BitXor, BottomK, Combine,
    Correlation, Count, CountNonFinite, Covariance, Dot, ExactSum, First, Flagged, Histogram, Last,
    LogSumExp, Max, Mean, Min, MinMax, Moments, NormL1, NormL2, Optional, Ordered, Product,
    Ranking, StdDev, Sum, SumOfSquares, Summary, TopK, Variance, WeightedMean, WrappingSum,
};
pub use reduce_core::shape::{GroupKey, Key};
pub use reduce_core::{Error, Monoid, Real, Reducer, Reducible};
/// ```
/// use reducible::prelude::*;
///
/// #[derive(Clone, Copy, Debug, PartialEq, Reducible, Monoid)]
/// struct Span {
///     #[monoid(min)]
///     lo: f32,
///     #[monoid(max)]
///     hi: f32,
/// }
///
/// let span = over(&[2.0, -1.0]).map(device_fn!(|x: f32| Span { lo: x, hi: x })).combine()?;
/// assert_eq!(span, Span { lo: -1.0, hi: 2.0 });
/// # Ok::<(), reducible::Error>(())
/// ```
///
/// The [trait](trait@Monoid) lists the operators.
///
pub use reduce_derive::Monoid;
pub use reduce_derive::Reducible;
#[doc = include_str!("../docs/device-code.md")]
///
/// ---
///
pub use reduce_derive::device;
/// ```
/// use reducible::prelude::*;
///
/// let limit = 2;
/// let large = over(&[1, 2, 3]).filter(device_fn!([limit] |x: i32| x >= limit)).count()?;
/// assert_eq!(large, 2);
/// # Ok::<(), reducible::Error>(())
/// ```
///
/// The parameter needs its type. The body is [device code](macro@device).
///
/// Captured variables are listed in brackets. They become kernel arguments, so a new value
/// compiles nothing. [`Reducible`](trait@Reducible) values are copied. A slice, a `Vec`, a
/// [`Buffer`] or a cudarc slice is borrowed, and the body sees it as a `&[T]`. Items on the host
/// are copied to a GPU for each call, and items on a GPU make the reduction run there.
///
pub use reduce_derive::device_fn;
pub use source::{Bitmap, Buffer, Destination, Integers, Source, broadcast, chain, pairs, strided};
pub use {half, num_complex, num_traits};

/// The types within a [`Query`], for code that stores or returns one.
///
/// A query is `Query<Source, Adaptors, Grouping>`, and each adaptor holds those before it. As with any closure, the type
/// of a `device_fn!` has no name, so it is a type parameter or an `impl Function`.
///
/// ```
/// use reducible::types::{Along, Direct, Filter, Map, NoNan};
/// use reducible::{Function, Query, prelude::*};
///
/// struct Table<'a> {
///     columns: Query<&'a [f32], Filter<Direct, NoNan>, Along>,
/// }
///
/// fn squares(xs: &[f32]) -> Query<&[f32], Map<Direct, impl Function<f32, Output = f32>>> {
///     over(xs).map(device_fn!(|x: f32| x * x))
/// }
///
/// let table = Table { columns: over(&[1.0, f32::NAN, 3.0, 4.0][..]).shape(&[2, 2]).axes(&[0]).skip_nan() };
/// assert_eq!(table.columns.clone().mean()?, [2.0, 4.0]);
/// assert_eq!((table.columns.count()?, squares(&[3.0, 4.0]).sum()?), (vec![2, 1], 25.0));
/// # Ok::<(), reducible::Error>(())
/// ```
pub mod types {
    pub use reduce_core::algebra::adaptors::{Direct, Enumerate, Filter, FilterMap, Keying, Map};
    pub use reduce_core::algebra::function::{NoKey, NoNan};

    pub use crate::engine::Shaped;
    pub use crate::query::{
        Along, Columns, Computed, GroupBy, Keyed, Prefixes, Segments, Whole, Windows,
    };
    pub use crate::source::{BeforeKeys, Chain, Masked, Pairs, Strided};
}

/// Elementary functions with the same bits on every backend, for device code and for any other.
///
/// Each is under 1 ulp from the exact result over its whole domain, so a result that is representable
/// is exact. The exceptions are `erf` and `erfc`, which are within 2 ulp, and `powi`, which is a chain
/// of multiplications. Special values and the signs of zeros follow Annex F of the C standard.
///
/// The last bits of the platform's functions differ between systems, and they do not vectorise.
///
/// ```
/// use reducible::{math, prelude::*};
///
/// let logarithms = over(&[1.0, 4.0, 16.0]).map(device_fn!(|x: f64| math::ln(x)));
/// let geometric_mean = math::exp(logarithms.mean()?);
/// assert!((geometric_mean - 4.0).abs() < 1e-14);
/// assert_eq!((math::powf(9.0, 0.5), math::log10(1000.0)), (3.0, 3.0));
/// # Ok::<(), reducible::Error>(())
/// ```
pub mod math {
    pub use reduce_core::math::{
        Float, acos, acosh, asin, asinh, atan, atan2, atanh, cbrt, cos, cosh, erf, erfc, exp,
        exp_m1, exp2, hypot, ln, ln_1p, log2, log10, powf, powi, sin, sin_cos, sinh, tan, tanh,
    };
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;

#[cfg(doctest)]
#[doc = include_str!("../docs/tutorial.md")]
struct Tutorial;

#[cfg(doctest)]
#[doc = include_str!("../docs/reducers.md")]
struct Reducers;

#[cfg(doctest)]
#[doc = include_str!("../docs/own-types.md")]
struct OwnTypes;

#[cfg(doctest)]
#[doc = include_str!("../docs/groups.md")]
struct Groups;

#[cfg(doctest)]
#[doc = include_str!("../docs/layouts.md")]
struct Layouts;

#[cfg(doctest)]
#[doc = include_str!("../docs/sequences.md")]
struct Sequences;

#[cfg(doctest)]
#[doc = include_str!("../docs/selection.md")]
struct Selections;

#[cfg(doctest)]
#[doc = include_str!("../docs/pieces.md")]
struct Pieces;

#[cfg(doctest)]
#[doc = include_str!("../docs/math.md")]
struct Math;

/// All that most programs need: `use reducible::prelude::*;`.
///
/// It leaves out [`BitAnd`], [`BitOr`] and [`BitXor`], which would clash with `std::ops`.
pub mod prelude {
    pub use crate::{
        AbsMax, All, Any, ArgMax, ArgMin, BinCount, BottomK, Combine, Correlation, Count,
        CountNonFinite, Covariance, Dot, Engine, ExactSum, First, Histogram, Last, LogSumExp, Max,
        Mean, Min, MinMax, Moments, Monoid, NormL1, NormL2, Optional, Product, Reducer, Reducible,
        Running, RunningGroups, StdDev, Sum, SumOfSquares, TopK, Variance, WeightedMean,
        WrappingSum, device, device_fn, filtered, mapped, over,
    };
}

/// What generated code, and this workspace's tests and benchmarks, call into. It is not stable.
#[doc(hidden)]
pub mod __private {
    pub use reduce_core::__private::*;
    pub use reduce_core::host::{filled, without_helpers};

    pub use crate::engine::engine_of;
    pub use crate::interop::{address_of, view_of};
    pub use crate::pieces::{Exchange, Shard};
    pub use crate::query::{fuse, len};

    pub mod capture {
        pub use reduce_core::algebra::capture::CapturesByCopy as _;

        pub use crate::source::CapturesByBorrow as _;
    }
}
