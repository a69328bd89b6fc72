//! Which names a user's C++ can have.

use crate::compile::layout::Member;

/// C++'s keywords, and the macros in lower case that nvcc's host compiler brings.
const KEYWORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch \
    char char8_t char16_t char32_t class co_await co_return co_yield compl concept const \
    const_cast consteval constexpr constinit continue decltype default delete do double \
    dynamic_cast else enum explicit export extern false float for friend goto if inline int long \
    mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public \
    register reinterpret_cast requires return short signed sizeof static static_assert \
    static_cast struct switch template this thread_local throw true try typedef typeid typename \
    typeof union unsigned using virtual void volatile wchar_t while xor xor_eq errno linux unix";

/// The names of C++ types. A field of such a name would hide the type from the fields after it.
const SCALAR_TYPES: &str = "u8 u16 u32 u64 u128 i8 i16 i32 i64 i128 f16 bf16 f32 f64";

/// Whether `name` is an identifier, and neither a keyword nor one of the compiler's own.
pub fn is_free(name: &str) -> bool {
    is_identifier(name) && !is_among(KEYWORDS, name)
}

/// The name of the member at `position`: its Rust one, or the nearest that C++ allows.
pub fn field(members: &[Member], position: usize) -> String {
    let rust = members[position].name;
    if is_free(rust) && !is_among(SCALAR_TYPES, rust) {
        return rust.into();
    }
    let mut name = if is_identifier(rust) { format!("{rust}_") } else { format!("_{position}") };
    while members.iter().any(|member| member.name == name) {
        name.push('_');
    }
    name
}

fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit())
        && !name.starts_with("__")
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn is_among(words: &str, name: &str) -> bool {
    words.split(' ').any(|word| word == name)
}
