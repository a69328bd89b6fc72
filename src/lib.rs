#![doc = include_str!("../README.md")]

// Generated code names everything through `::reducible`.
extern crate self as reducible;

mod borrowed;
mod buffer;
pub mod check;
mod engine;
mod inputs;
mod query;
mod source;
mod trial;

pub use buffer::Buffer;
pub use engine::Engine;
pub use query::{Query, over};
pub use reduce_core::adaptors::Pipeline;
pub use reduce_core::function::Function;
pub use reduce_core::reducers::{ArgMax, ArgMin, Combine, Count, Max, Min, Optional, Product, Sum};
pub use reduce_core::{Error, Monoid, Reducer, Reducible};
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
pub use source::Source;
pub use {cudarc, half, num_complex};

/// All that most programs need: `use reducible::prelude::*;`.
pub mod prelude {
    pub use crate::{
        ArgMax, ArgMin, Combine, Count, Engine, Max, Min, Monoid, Optional, Product, Reducer,
        Reducible, Sum, device, device_fn, over,
    };
}

/// What generated code, and this workspace's tests and benchmarks, call into. It is not stable.
#[doc(hidden)]
pub mod __private {
    pub use reduce_core::__private::*;

    pub use crate::query::fuse;

    pub mod capture {
        pub use reduce_core::capture::CapturesByCopy as _;

        pub use crate::borrowed::CapturesByBorrow as _;
    }
}
