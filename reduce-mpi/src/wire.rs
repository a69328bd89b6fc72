//! Encodes an error for the other ranks.
//!
//! The error follows its own text. postcard numbers the variants, so a rank with a different version
//! of this library may misread the error. The text reveals that, and then takes the error's place.

use mpi::Rank;

use crate::Error;

pub(crate) fn encode(error: &Error) -> Vec<u8> {
    postcard::to_allocvec(&(text(error), error))
        .expect("postcard can encode each field of an error")
}

/// Decodes the error that `rank` has sent.
pub(crate) fn decode(rank: Rank, bytes: &[u8]) -> Error {
    let (message, rest): (String, _) = postcard::take_from_bytes(bytes).unwrap_or_default();
    let error = postcard::from_bytes(rest).ok().filter(|error| text(error) == message);
    error.unwrap_or(Error::Other { rank, message })
}

/// Returns the text of `error`, without the rank that [`Error::Other`] would repeat before a cause.
fn text(error: &Error) -> String {
    match error {
        Error::Reduction { cause, .. } => cause.to_string(),
        _ => error.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use reducible::Error::{
        BadIndex, BadKey, BrokenLaw, Cuda, Empty, NoOffsets, TooLarge, TooLong,
    };

    use super::*;

    #[test]
    fn each_kind_of_field_arrives() {
        let causes = [
            NoOffsets,
            Empty { group: Some(0) },
            Cuda("é".into()),
            BadKey { index: usize::MAX, key: i128::MIN, count: 1 },
            TooLong { len: u128::MAX, limit: 0 },
            TooLarge { role: "state", name: "[u8; 9]", bytes: 9, limit: 8 },
            BrokenLaw { law: "identity", example: String::new() },
        ];
        let own = [
            Error::Panicked { rank: 3, message: "no".into() },
            Error::NoSuchRoot { rank: 3, root: -1 },
            Error::DifferentRoot { rank: 3 },
            Error::Other { rank: 3, message: "?".into() },
        ];
        for error in causes.map(|cause| Error::Reduction { rank: 3, cause }).into_iter().chain(own)
        {
            assert_eq!(decode(3, &encode(&error)), error);
        }
    }

    #[test]
    fn a_name_is_leaked_once() {
        let cause = BrokenLaw { law: "identity", example: String::new() };
        let bytes = encode(&Error::Reduction { rank: 3, cause });
        let [first, second] = [(); 2].map(|()| match decode(3, &bytes) {
            Error::Reduction { cause: BrokenLaw { law, .. }, .. } => law,
            other => panic!("found {other:?}"),
        });
        assert!(std::ptr::eq(first, second));
    }

    #[test]
    fn an_error_of_another_version_arrives_as_text() {
        let expected = Error::Other { rank: 3, message: "new".into() };
        let unknown = postcard::to_allocvec(&("new", u32::MAX)).unwrap();
        let renumbered = ("new", Error::Reduction { rank: 3, cause: BadIndex });
        assert_eq!(decode(3, &unknown), expected);
        assert_eq!(decode(3, &postcard::to_allocvec(&renumbered).unwrap()), expected);
    }
}
