//! How a state merges field by field, which lets the threads of a backend share it through atomics.

/// Describes the merge of a state or of a part of one. An array has the description of its elements.
///
/// With any description but `Opaque`, the identity is that of the operators, and a push is the same as a merge
/// with the state of that item alone. A description has to hold only for fewer than 2^32 items.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fieldwise {
    /// Only the merge's own code says what it does.
    Opaque,
    /// The value stays that of the identity.
    Constant,
    /// The value is a scalar that merges by this operator.
    Scalar(Operator),
    /// The value is an exact sum. Its fields are an integer, and an `i64` that counts how often that has wrapped.
    SumWithCarry,
    /// The value is the state of one item alone: the first of those whose key is the `Min` or the `Max`. Its first
    /// field is the key, and its last says whether there is an item.
    FirstWith(Operator),
    /// The value is a struct, each of whose fields merges by itself.
    Struct(&'static [Fieldwise]),
}

/// An operator of `#[monoid(..)]` that gives the same bits in any order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Operator {
    WrappingSum,
    Min,
    Max,
    And,
    Or,
    Xor,
}
