//! An error as bytes: its text, and then the name and the fields of its variant.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use mpi::Rank;

use crate::Error;

pub(crate) fn encode(error: &Error) -> Vec<u8> {
    let mut bytes = Vec::new();
    match error {
        Error::Reduction { cause, .. } => cause.to_string(),
        _ => error.to_string(),
    }
    .put(&mut bytes);
    error.put(&mut bytes);
    bytes
}

/// The error of `rank`, or its text if the variant is not listed here.
pub(crate) fn decode(rank: Rank, mut bytes: &[u8]) -> Error {
    let message = String::take(&mut bytes).unwrap_or_default();
    Error::take(&mut bytes).unwrap_or(Error::Other { rank, message })
}

trait Wire: Sized {
    fn put(&self, bytes: &mut Vec<u8>);
    fn take(bytes: &mut &[u8]) -> Option<Self>;
}

macro_rules! integers {
    ($($type:ty)*) => {$(
        impl Wire for $type {
            fn put(&self, bytes: &mut Vec<u8>) {
                bytes.extend(self.to_le_bytes());
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                bytes.split_off(..size_of::<Self>())?.try_into().ok().map(Self::from_le_bytes)
            }
        }
    )*};
}

integers!(Rank usize u128);

impl Wire for String {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.len().put(bytes);
        bytes.extend(self.as_bytes());
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        let len = usize::take(bytes)?;
        Self::from_utf8(bytes.split_off(..len)?.to_vec()).ok()
    }
}

/// These are names from the program, so there are few, and each is leaked once.
impl Wire for &'static str {
    fn put(&self, bytes: &mut Vec<u8>) {
        self.to_string().put(bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
        let name = String::take(bytes)?;
        let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
        let name = names.get(&*name).copied().unwrap_or_else(|| name.leak());
        names.insert(name);
        Some(name)
    }
}

impl Wire for Option<usize> {
    fn put(&self, bytes: &mut Vec<u8>) {
        bytes.push(self.is_some().into());
        self.unwrap_or(0).put(bytes);
    }

    fn take(bytes: &mut &[u8]) -> Option<Self> {
        Some((*bytes.split_off_first()? != 0).then_some(usize::take(bytes)?))
    }
}

macro_rules! variants {
    ($type:ty: $($name:ident $({ $($field:ident),* })? $(($only:ident))?),* $(,)?) => {
        impl Wire for $type {
            fn put(&self, bytes: &mut Vec<u8>) {
                match self {
                    $(Self::$name $({ $($field),* })? $(($only))? => {
                        stringify!($name).put(bytes);
                        $($($field.put(bytes);)*)?
                        $($only.put(bytes);)?
                    })*
                    _ => {}
                }
            }

            fn take(bytes: &mut &[u8]) -> Option<Self> {
                match &*String::take(bytes)? {
                    $(stringify!($name) => {
                        $($(let $field = Wire::take(bytes)?;)*)?
                        $(let $only = Wire::take(bytes)?;)?
                        Some(Self::$name $({ $($field),* })? $(($only))?)
                    })*
                    _ => None,
                }
            }
        }
    };
}

variants! {
    Error:
    Reduction { rank, cause },
    Panicked { rank, message },
    NoSuchRoot { rank, root },
    DifferentRoot { rank },
}

// All but those of groups, queues, kernels of one's own and `check::laws`.
variants! {
    reducible::Error:
    Empty { group },
    BadShape(text),
    HostOutOfMemory { bytes },
    TooLarge { role, name, bytes, limit },
    HostOnly(text),
    BadIndex,
    BadDivision,
    Panicked,
    Overflow,
    Disagreement(text),
    UnequalLengths { first, other },
    DifferentDevices { first, other },
    ShortBitmap { offset, len, bytes },
    NotAdjacent { end, start },
    WrongFingerprint,
    BadPartial,
    TooLong { len, limit },
    BadRange(text),
    WrongEngine { ordinal, engine },
    UnknownBackend(text),
    Unavailable(text),
    DeviceOutOfMemory { bytes },
    Cuda(text),
}

#[cfg(test)]
mod tests {
    use reducible::Error::{BadIndex, Cuda, Empty, NoOffsets, TooLarge};

    use super::*;

    #[test]
    fn each_kind_of_field_arrives() {
        let large = TooLarge { role: "state", name: "[u8; 9]", bytes: 9, limit: 8 };
        for cause in [Empty { group: Some(0) }, BadIndex, Cuda("é".into()), large] {
            let error = Error::Reduction { rank: 3, cause };
            assert_eq!(decode(3, &encode(&error)), error);
        }
    }

    #[test]
    fn an_unlisted_variant_arrives_as_text() {
        let error = Error::Reduction { rank: 3, cause: NoOffsets };
        assert_eq!(
            decode(3, &encode(&error)),
            Error::Other { rank: 3, message: NoOffsets.to_string() }
        );
    }
}
