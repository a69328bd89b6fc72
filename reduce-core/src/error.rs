//! The one error type.

/// The type of a field that holds a name from the program. Without the alias, serde's derive would
/// borrow such a field from its input.
type Name = &'static str;

/// Why a reduction gave no result.
///
/// The texts are for people, and may change.
///
/// ```
/// use reducible::{Error, prelude::*};
///
/// let peaks = over(&[4, 9, 5]).segments(&[0, 2, 2, 3]).max();
/// assert!(matches!(peaks, Err(Error::Empty { group: Some(1) })));
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(feature = "__serde", derive(serde::Serialize, serde::Deserialize))]
#[non_exhaustive]
pub enum Error {
    /// The reducer needs an item, as `Max` does, and the input or its filter left none.
    #[error(
        "nothing to reduce{}: wrap the reducer in `Optional` to get `None` instead",
        group.map_or(String::new(), |group| format!(" in group {group}"))
    )]
    Empty {
        /// The place among the results of the first group with no item, if there are many.
        group: Option<usize>,
    },

    /// A shape or its strides do not fit the source, or the limits. The text says how.
    #[error("{0}")]
    BadShape(String),

    /// `axes` names an axis that the shape does not have.
    #[error("there is no axis {axis}: the shape has {dimensions}, numbered from 0")]
    NoSuchAxis {
        /// The axis.
        axis: usize,
        /// The number of axes that there are.
        dimensions: usize,
    },

    /// `axes` names this axis twice.
    #[error("the axis {0} is named twice")]
    RepeatedAxis(usize),

    /// `segments` was given no offset at all.
    #[error("there is no offset: n segments take n + 1")]
    NoOffsets,

    /// An offset is negative, below the one before it, or past the end of the source.
    #[error(
        "offset {index} is {offset}: none may be below the one before it, or outside 0..={len}"
    )]
    BadOffset {
        /// The place of the first such offset.
        index: usize,
        /// The offset's value, or the nearest `i128`.
        offset: i128,
        /// The length of the source.
        len: usize,
    },

    /// A key is negative, or not below the number of keys.
    #[error("the key at {index} is {key}, which is outside 0..{count}")]
    BadKey {
        /// The place of the first such key.
        index: usize,
        /// The key's value, or the nearest `i128`.
        key: i128,
        /// The number of keys.
        count: usize,
    },

    /// `windows` was given a width of 0.
    #[error("a window has at least one item, but the width is 0")]
    ZeroWidth,

    /// A share of a quantile is below 0, above 1 or NaN. The text shows it.
    #[error("a quantile's share is {0}, which is outside 0..=1")]
    BadShare(String),

    /// A destination is too short for the results. Nothing was written to it.
    #[error("there are {results} results, but the destination has room for {len}")]
    ShortDestination {
        /// The number of results.
        results: usize,
        /// The destination's length.
        len: usize,
    },

    /// The host had no room for results, a copy or working memory. Later calls work if there is room
    /// for them.
    #[error("the host has no room for {bytes} more bytes")]
    HostOutOfMemory {
        /// What was asked for.
        bytes: usize,
    },

    /// A type is over one of the documented size limits.
    #[error("the {role} type `{name}` takes {bytes} bytes, and the limit is {limit}")]
    TooLarge {
        /// What the type is used as, such as "item", "state", "output" or "reducer".
        #[cfg_attr(feature = "__serde", serde(deserialize_with = "deserialize_name"))]
        role: Name,
        /// The type's name.
        #[cfg_attr(feature = "__serde", serde(deserialize_with = "deserialize_name"))]
        name: Name,
        /// The size of the value that is too large.
        bytes: usize,
        /// The largest size that works.
        limit: usize,
    },

    /// Code that runs only on the CPU was given to a GPU. The text names the code and the fix.
    #[error("cannot run on a GPU: {0}")]
    HostOnly(String),

    /// Device code indexed an array out of bounds. On the CPU this is a panic.
    #[error("device code indexed an array out of bounds")]
    BadIndex,

    /// Device code divided an integer by zero, or the least one by -1. On the CPU this is a panic.
    #[error("device code divided an integer by zero, or the least one by -1")]
    BadDivision,

    /// Device code panicked, as in a failed `assert!` or `unwrap`, or in an integer overflow that the
    /// build checks. The CPU gives the message.
    #[error("device code panicked or overflowed: run it on `Engine::cpu()` to see where")]
    Panicked,

    /// An integer sum, norm, dot product or sum of squares does not fit the type that it is given in.
    #[error("an integer sum does not fit its type: widen the items with `map`, or use floats")]
    Overflow,

    /// Two backends gave different results, in `check::backends_agree`. The text shows both.
    #[error("the backends disagree ({0}): look for a false `ANY_ORDER`, or for the bits of a NaN")]
    Disagreement(String),

    /// `check::laws` found items on which the reducer breaks a law.
    #[error("the reducer breaks the law of {law}: {example}")]
    BrokenLaw {
        /// "identity", "associativity", "push against merge" or "ANY_ORDER".
        #[cfg_attr(feature = "__serde", serde(deserialize_with = "deserialize_name"))]
        law: Name,
        /// The items, and the two results that should be the same.
        example: String,
    },

    /// Two inputs of one reduction, such as the members of a tuple or a mask, differ in length.
    #[error("the inputs differ in length: one has {first} items, and another {other}")]
    UnequalLengths {
        /// The length of the first input.
        first: usize,
        /// The first length that differs from it.
        other: usize,
    },

    /// Two inputs of one reduction lie in different places.
    #[error("one input is in {first}, and another in {other}: upload them with one engine")]
    DifferentDevices {
        /// A description of one place.
        first: String,
        /// A description of the other.
        other: String,
    },

    /// A bitmap's bytes end before its last bit.
    #[error("a bitmap of {len} bits from bit {offset} on does not fit its {bytes} bytes")]
    ShortBitmap {
        /// The number of its first bit.
        offset: usize,
        /// The number of its bits.
        len: usize,
        /// The number of bytes that it was given.
        bytes: usize,
    },

    /// A text that was to name something in CUDA source is no C++ identifier.
    #[error("{0:?} cannot be a name in C++: use letters, digits and `_`, and no keyword")]
    BadName(String),

    /// A partial result does not start where the items before it end: there is a gap or an overlap.
    #[error(
        "a partial result starts at index {start}, but the items before it end at {end}: {}",
        if start > end { "some are missing" } else { "they overlap" }
    )]
    NotAdjacent {
        /// Where the items before it end. That is 0 for one that is to be finished.
        end: usize,
        /// Where it starts.
        start: usize,
    },

    /// A partial result comes from another reducer, item type or build.
    #[error("a partial result comes from another reducer, item type or build of the program")]
    WrongFingerprint,

    /// The bytes given to `Partial::from_bytes` are no partial result, or they were cut short or changed.
    #[error("the bytes are no partial result, or they were cut short or changed")]
    BadPartial,

    /// A queue cannot do what was asked. The text says why, and what to do.
    #[error("cannot queue this reduction: {0}")]
    NotQueued(String),

    /// A range, a source with keys, or a sequence in pieces has more items than its limit.
    #[error("there are {len} items, and the limit is {limit}")]
    TooLong {
        /// The number of items, or the nearest `u128`.
        len: u128,
        /// The greatest number that works.
        limit: usize,
    },

    /// A histogram cannot divide the range, which the text shows.
    #[error("a histogram cannot divide {0}: it needs finite bounds, with the first below the last")]
    BadRange(String),

    /// The data lies on a GPU that the chosen engine does not run on.
    #[error(
        "the data is on CUDA device {ordinal}, but the work is to run on {engine}: name no other \
         engine, or keep the data on the host"
    )]
    WrongEngine {
        /// The ordinal of the GPU that holds the data.
        ordinal: usize,
        /// A description of the engine.
        engine: String,
    },

    /// `REDUCIBLE_BACKEND` holds this text, which names no backend.
    #[error("REDUCIBLE_BACKEND is {0:?}: set it to cpu, cuda or auto")]
    UnknownBackend(String),

    /// The driver, the device or NVRTC is missing or too old. The text says what to install.
    #[error("CUDA is unavailable: {0}")]
    Unavailable(String),

    /// The GPU's memory ran out. Later calls work if there is room for them.
    #[error(
        "the GPU has no room for {}",
        bytes.map_or("what the driver needs".into(), |bytes| format!("{bytes} more bytes"))
    )]
    DeviceOutOfMemory {
        /// What was asked for. It is unknown if the driver asked, as for a kernel's local memory.
        bytes: Option<usize>,
    },

    /// The driver or NVRTC failed. The text holds its report.
    #[error("CUDA failed: {0}")]
    Cuda(String),
}

/// Deserializes a [`Name`] by interning it. A program has few names, and each is leaked only once.
#[cfg(feature = "__serde")]
fn deserialize_name<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<Name, D::Error> {
    use std::collections::BTreeSet;
    use std::sync::{Mutex, PoisonError};

    static NAMES: Mutex<BTreeSet<Name>> = Mutex::new(BTreeSet::new());
    let name: String = serde::Deserialize::deserialize(deserializer)?;
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    let name = names.get(&*name).copied().unwrap_or_else(|| name.leak());
    names.insert(name);
    Ok(name)
}
