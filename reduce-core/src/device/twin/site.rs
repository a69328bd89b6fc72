//! Decides whether a call's twin stands for the function that the CPU calls there.

use std::any::TypeId;

use super::Callee;
use super::identity::mistaken_for_standard;
use super::mirrors::OTHER_ORIGINALS;
use super::outranking::is_among;
use crate::data::Type;

/// The way in which a call is written.
#[derive(Clone, Copy)]
pub enum Site {
    /// The call has a form that can only mean the twin's function.
    Exact,
    /// The call is written as `receiver.name(..)`.
    Method {
        name: &'static str,
        /// Whether the calling code knows the receiver's type, and not only its bounds.
        is_concrete: bool,
        /// Whether the call stands in a `const fn`, where the CPU makes it as it is written.
        is_const: bool,
        /// Whether floats have a portable function of this name.
        is_portable: bool,
        /// Whether the call names a standard trait's method that one of the type's own may outrank.
        is_outranked: bool,
        /// If a trait of `num_traits` has a method of this name, whether that trait is imported.
        is_imported: Option<bool>,
        /// Whether the type has an inherent device method of this name that borrows `self`.
        own_borrows: bool,
    },
    /// The call is written as `Owner::name(..)`.
    Path {
        name: &'static str,
        /// The type of the function that the path names.
        function: TypeId,
        /// The name of the function's type, which serves only for messages.
        path: &'static str,
        /// Whether the twin is a mirror whose `#[originals]` include that function.
        is_original: bool,
        /// Whether the macro chose the twin because `Owner` has the name of a foreign trait.
        is_recognised: bool,
        /// If floats have a portable function of this name, whether the CPU calls that instead.
        is_replaced: Option<bool>,
    },
}

/// The function that a twin stands for.
#[derive(Clone, Copy)]
pub enum StandsFor {
    /// A function that no other of its name can outrank.
    Itself,
    /// The method of a device trait.
    Trait {
        /// The type of the method's function item.
        function: TypeId,
        /// Whether the type is known to have an inherent method of the same name.
        is_outranked: bool,
        /// Whether the method's forwarder borrows `self`, though the method takes it by value.
        yields: bool,
    },
    /// A function of another crate.
    Foreign {
        /// Whether the function may belong to `num_traits`.
        is_for_numbers: bool,
    },
}

impl StandsFor {
    #[inline(always)]
    pub fn of_trait<F>(
        _function: &F,
        outranked: &[(&str, bool)],
        name: &str,
        yields: bool,
    ) -> Self {
        Self::Trait { function: typeid::of::<F>(), is_outranked: is_among(outranked, name), yields }
    }
}

impl Site {
    /// Returns the reason why the CPU may call a different function here than `callee`, with the
    /// fix.
    pub(super) fn refusal(self, callee: &Callee) -> Option<String> {
        let first = callee.parameters.first().map(|ty| Type::of(ty.shape));
        let is_of_floats = callee.is_portable;
        let rename =
            "add `#[device]` to its impl, rename it, or call the trait's method by its path";
        match (self, callee.stands_for) {
            (Self::Exact, _) | (_, StandsFor::Itself) => None,

            (
                Self::Path {
                    name,
                    function: called,
                    path,
                    is_original,
                    is_recognised,
                    is_replaced,
                },
                stands_for,
            ) => {
                let is_same = match stands_for {
                    StandsFor::Trait { function, .. } => function == called,
                    _ => is_original || OTHER_ORIGINALS.iter().any(|group| group.contains(&called)),
                };
                if !is_same && is_recognised {
                    return Some(mistaken_for_standard(path, name));
                }
                if !is_same {
                    return Some(format!(
                        "`{path}` has no `#[device]`, and hides another `{name}`: {rename}"
                    ));
                }
                (is_replaced == Some(false) && is_of_floats).then(|| {
                    format!("`{path}` differs between platforms here: call it as a method, outside a `const fn`")
                })
            }

            (Self::Method { is_concrete: false, .. }, _) => None,
            (
                Self::Method { name, is_const, is_imported, own_borrows, .. },
                StandsFor::Trait { is_outranked, yields, .. },
            ) => {
                let ty = first?;
                if yields && own_borrows || is_imported == Some(true) && ty.scalar().is_some() {
                    return Some(format!(
                        "`{ty}` has two methods called `{name}`: call one by its path"
                    ));
                }
                (is_outranked || is_const).then(|| {
                    format!("`{ty}` has a method `{name}` without `#[device]`, which outranks that of a device trait: {rename}")
                })
            }
            (
                Self::Method { name, is_const, is_portable, is_outranked, is_imported, .. },
                StandsFor::Foreign { is_for_numbers },
            ) => {
                let ty = first?;
                let is_users = ty.origin().is_some_and(|origin| origin.is_derived);
                if is_outranked || is_const && is_users {
                    Some(format!(
                        "`{ty}` has a method `{name}` of its own without `#[device]`, or is generic and may \
                         have one: {rename}, as in `Ord::max(a, b)`"
                    ))
                } else if is_imported == Some(false) && is_for_numbers {
                    Some(format!(
                        "`{name}` of `{ty}` is not that of `num_traits`: rename it, and add `#[device]` to its trait and its impl"
                    ))
                } else {
                    // The `clamp` of std, which is all that a `const fn` can call, is the portable one.
                    (is_const && is_portable && is_of_floats && name != "clamp").then(|| {
                        format!("`{name}` of `{ty}` differs between platforms in a `const fn`: drop the `const`")
                    })
                }
            }
        }
    }
}
