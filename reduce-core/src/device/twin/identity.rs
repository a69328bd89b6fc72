//! Checks that a call by path names the function that its twin stands for.
//!
//! Each instance of each function has a type of its own, so two paths name one function exactly if
//! their `TypeId`s are equal. The names of types serve only for messages.

use std::any::{TypeId, type_name};

use num_traits::{NumCast, ToPrimitive};

use super::{Composite, Slot};
use crate::Error;

/// Returns the `TypeId` of a function, whose type cannot be written.
pub fn function_id<F>(_: &F) -> TypeId {
    typeid::of::<F>()
}

/// Returns the `TypeId` of a function in a constant, for which no code is generated.
pub const fn static_function_id<F: 'static>(_: &F) -> TypeId {
    TypeId::of::<F>()
}

/// Checks that `Called` is the device function `original`, and not a plain function that hides it.
pub fn expect_device_function<Called, F>(_original: &F) -> Result<(), Error> {
    if typeid::of::<Called>() == typeid::of::<F>() {
        return Ok(());
    }
    let (called, original) = (type_name::<Called>(), type_name::<F>());
    Err(Error::HostOnly(format!("add `#[device]` to `{called}`, which hides `{original}`")))
}

/// Checks that `Called`, which the macro recognised by its `name`, is one of the `standard` functions.
pub fn expect_standard_function<Called>(name: &str, standard: &[TypeId]) -> Result<(), Error> {
    match standard.contains(&typeid::of::<Called>()) {
        true => Ok(()),
        false => Err(Error::HostOnly(mistaken_for_standard(type_name::<Called>(), name))),
    }
}

/// Words the refusal of a user's function that the macro took for the standard one called `name`.
pub(super) fn mistaken_for_standard(path: &str, name: &str) -> String {
    format!(
        "`{path}` is taken for the standard `{name}`: call it by another name, and give it \
         `#[device]`"
    )
}

/// A call of `Owner::from`, with the types of its argument and its result.
///
/// Generated code calls `(&&&&FromCall(..)).standard_functions()`. Method lookup removes one `&` at a
/// time, so it takes the first of the traits below whose bounds hold in the calling code.
pub struct FromCall<A, R>(pub Slot<A>, pub Slot<R>);

/// A call of `Owner::into`, which is looked up as a [`FromCall`] is.
pub struct IntoCall<A, R>(pub Slot<A>, pub Slot<R>);

/// Declares the steps of that lookup, and a module `conversions` that imports them all.
macro_rules! conversions {
    ($($(#[$doc:meta])* $name:ident for $ty:ty where [$($bounds:tt)*] => [$($function:expr),*];)+) => {
        $($(#[$doc])*
        pub trait $name {
            /// Lists the standard functions that a call with these types can name.
            fn standard_functions(&self) -> [TypeId; <[&str]>::len(&[$(stringify!($function)),*])];
        }

        impl<A, R> $name for $ty where $($bounds)* {
            fn standard_functions(&self) -> [TypeId; <[&str]>::len(&[$(stringify!($function)),*])] {
                [$(function_id(&$function)),*]
            }
        })+

        pub mod conversions {
            pub use super::{$($name as _),+};
        }
    };
}

conversions! {
    /// A user's type may have a `From` into an `Option`, even if it is `ToPrimitive`.
    FromComposite for &&&FromCall<A, R> where [A: Composite, R: From<A>] => [R::from];
    /// This step precedes `FromAny`, whose bound would give a literal argument of `NumCast::from`
    /// the type `R`.
    FromNumber for &&FromCall<A, Option<R>> where [A: ToPrimitive, R: NumCast]
        => [<R as NumCast>::from::<A>, <Option<R> as From<R>>::from];
    FromAny for &FromCall<A, R> where [R: From<A>] => [R::from];
    FromNothing for FromCall<A, R> where [] => [];

    IntoAny for &IntoCall<A, R> where [A: Into<R>] => [A::into];
    IntoNothing for IntoCall<A, R> where [] => [];
}
