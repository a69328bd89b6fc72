//! The few names that the macro has to recognise, because no twin can be attached to them.
//!
//! Recognising a name never decides what a call means. The call is either evaluated as it is
//! written, or decided by its types, or checked to be the standard one before it is lowered.

use quote::format_ident;
use syn::Ident;

fn is_among(name: &Ident, names: &str) -> bool {
    names.split_whitespace().any(|known| name == known)
}

/// Returns whether `name` is a type that capitalisation does not tell from a module.
pub fn is_lowercase_type(name: &Ident) -> bool {
    is_among(
        name,
        "bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f16 bf16 f32 f64 c32 c64",
    )
}

/// Returns whether a function of this name and no parameters is evaluated once, when a kernel is
/// built.
pub fn is_constant_function(name: &Ident) -> bool {
    is_among(
        name,
        "default size_of zero one i nan infinity neg_infinity neg_zero epsilon min_value max_value
         min_positive_value PI TAU E LN_2 LN_10 LOG2_E LOG2_10 LOG10_E LOG10_2 SQRT_2 FRAC_PI_2
         FRAC_PI_3 FRAC_PI_4 FRAC_PI_6 FRAC_PI_8 FRAC_1_PI FRAC_2_PI FRAC_1_SQRT_2 FRAC_2_SQRT_PI",
    )
}

/// The methods of numbers whose names a trait of the user's is likely to share.
pub const COMMON_NUMBER_METHODS: &str =
    "abs signum copysign recip sqrt cbrt mul_add floor ceil round trunc fract min max clamp pow powi
     powf exp exp2 ln log2 log10 hypot sin cos tan atan2 tanh is_nan is_finite count_ones
     leading_zeros trailing_zeros wrapping_add wrapping_sub wrapping_mul saturating_add exp_m1 ln_1p
     sin_cos asin acos atan sinh cosh asinh acosh atanh";

pub fn is_common_number_method(name: &Ident) -> bool {
    is_among(name, COMMON_NUMBER_METHODS)
}

/// Returns the number of parameters of the function `name` in reduce-core's `portable` module.
pub fn portable_arity(name: &Ident) -> Option<usize> {
    let unary =
        "exp exp2 exp_m1 ln ln_1p log2 log10 cbrt sin cos sin_cos tan asin acos atan sinh cosh
                 tanh asinh acosh atanh is_sign_negative is_sign_positive norm arg cis";
    let binary = "powi powf hypot atan2 min max copysign total_cmp from_polar";
    ["", unary, binary, "clamp"].iter().position(|names| is_among(name, names))
}

/// Returns whether a user's type gets a method of this name from `Ord`, `PartialOrd` or `Clone`.
pub fn is_standard_method(name: &Ident) -> bool {
    is_among(name, "min max clamp cmp partial_cmp clone")
}

/// Returns whether a number has a method of this name only where a trait of `num_traits` is
/// imported.
pub fn needs_import(name: &Ident) -> bool {
    is_among(
        name,
        "is_zero as_ to_f32 to_f64 to_usize to_isize to_u8 to_u16 to_u32 to_u64 to_i8 to_i16 to_i32
         to_i64",
    )
}

/// Returns whether the twin of a standard function of this name gives another type than the
/// function does.
pub fn has_stand_in_result(name: &Ident) -> bool {
    is_among(name, "into_iter iter iter_mut windows chunks chunks_exact try_from try_into")
}

/// Returns whether only some iterators have this method, though the twins of all do.
pub fn is_of_some_iterators(name: &Ident) -> bool {
    is_among(name, "len next_back")
}

/// Returns whether `mirrors::free` has a function of this name.
pub fn is_standard_function(name: &Ident) -> bool {
    is_among(name, "min max swap replace take from_fn cast")
}

/// Returns whether `name` is a module or a crate that has a function of `mirrors::free`.
pub fn is_standard_module(name: &Ident) -> bool {
    is_among(name, "cmp mem array bytemuck")
}

/// Returns whether `owner` is the standard trait of an operator, and `method` one of its own.
pub fn is_operator_trait(owner: &Ident, method: &Ident) -> bool {
    let (trait_name, method_name) = (owner.to_string(), method.to_string().replace('_', ""));
    let plain = trait_name.strip_suffix("Assign").unwrap_or(&trait_name);
    let is_operator = "Add Sub Mul Div Rem Neg Not BitAnd BitOr BitXor Shl Shr"
        .split(' ')
        .any(|known| known == plain);
    is_operator && trait_name.eq_ignore_ascii_case(&method_name)
        || is_among(owner, "PartialEq PartialOrd") && is_among(method, "eq ne lt le gt ge")
}

/// Returns whether `name` is a standard trait of iterators.
pub fn is_iterator_trait(name: &Ident) -> bool {
    is_among(name, "Iterator IntoIterator DoubleEndedIterator ExactSizeIterator")
}

/// Returns the trait in `mirrors` with the twins of a foreign trait's methods.
pub fn mirror_of_trait(name: &Ident) -> Option<Ident> {
    match &*name.to_string() {
        "Float" => Some(format_ident!("FloatMethods")),
        "PrimInt" => Some(format_ident!("IntegerMethods")),
        "Ord" => Some(format_ident!("OrdMethods")),
        _ => None,
    }
}

/// Returns the number of parameters of the closure that the standard method `name` takes as its
/// last argument.
pub fn closure_arity(name: &Ident) -> Option<usize> {
    let unary = "map filter filter_map take_while for_each find find_map position any all from_fn
                 min_by_key max_by_key map_or map_or_else and_then is_some_and is_none_or";
    let lists = ["then unwrap_or_else or_else", unary, "fold reduce min_by max_by"];
    lists.iter().position(|names| is_among(name, names))
}

/// Returns whether an impl of this trait is called only on the CPU, so that `#[device]` adds
/// nothing.
pub fn needs_no_twin(name: &Ident) -> bool {
    is_among(name, "Default Copy Eq")
}

/// Returns what to write instead of an impl of a standard trait that device code cannot use.
pub fn instead_of_trait(name: &Ident) -> Option<&'static str> {
    Some(match &*name.to_string() {
        "Index" | "IndexMut" => "index the array inside the type, or write a method",
        "Deref" | "DerefMut" => "name the field instead",
        "Iterator" | "IntoIterator" | "Sum" | "Product" => "write a loop or a `fold`",
        "Clone" => "derive it, below a `#[device]` on the type",
        "Into" => "implement `From`",
        "Debug" | "Display" | "Hash" | "Drop" => "take `#[device]` off this impl",
        _ => return None,
    })
}
