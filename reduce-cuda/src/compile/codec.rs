//! Converts reducers, states and outputs between the host's layout and the GPU's.

use std::ops::Range;

use reduce_core::backend::{ErasedReducer, Field, ReducerType};
use reduce_core::data::{Shape, Type};

use super::layout::Layout;

/// Converts the values of one type between the host's layout and the GPU's.
pub struct Codec {
    /// The size in C++, where no type is empty.
    pub size: usize,
    /// The bytes of each scalar and each slice.
    parts: Vec<Range<usize>>,
    /// The size on the host, if the type lies there as it does on the GPU.
    plain_size: Option<usize>,
}

impl Codec {
    /// The codec of `ty`.
    pub fn of(ty: Type) -> Self {
        fn collect(ty: Type, at: usize, parts: &mut Vec<Range<usize>>) {
            match *ty.shape {
                Shape::Scalar(_) | Shape::Slice(_) => parts.push(at..at + Layout::of(ty).size),
                Shape::Array(element, len) => {
                    let size = Layout::of(element).size;
                    (0..len).for_each(|i| collect(element, at + i * size, parts));
                }
                _ => (Layout::of(ty).members.iter())
                    .for_each(|member| collect(member.ty, at + member.offset, parts)),
            }
        }
        let mut parts = Vec::new();
        collect(ty, 0, &mut parts);
        let size = Layout::of(ty).size;
        Self { size: size.max(1), parts, plain_size: ty.is_plain().then_some(size) }
    }

    /// Writes `reducer` to the start of `bytes`, scalar by scalar, so that no padding is read.
    ///
    /// `locate` gives the address and the length of each slice in it.
    pub fn encode(
        &self,
        reducer: &ErasedReducer,
        bytes: &mut [u8],
        locate: &mut dyn FnMut(Field) -> [u64; 2],
    ) {
        let mut parts = self.parts.iter();
        reducer.for_each_field(&mut |field| {
            let word = match field {
                Field::Scalar(word) => word,
                slice => {
                    let [address, len] = locate(slice);
                    u128::from(len) << 64 | u128::from(address)
                }
            };
            write(bytes, parts.next().expect("the codec is that of the reducer"), word);
        });
    }

    /// Writes a state of `reducer` to the start of `bytes`.
    ///
    /// # Safety
    ///
    /// The codec is that of the state's type, and `state` is one.
    pub(crate) unsafe fn encode_state(
        &self,
        reducer: &ReducerType,
        state: *const u8,
        bytes: &mut [u8],
    ) {
        let mut parts = self.parts.iter();
        // SAFETY: passed on from the caller. A plain state has its scalars where the GPU has them.
        unsafe {
            match self.plain_size {
                Some(_) => parts.for_each(|part| {
                    bytes[part.clone()].as_mut_ptr().copy_from(state.add(part.start), part.len());
                }),
                None => reducer.scatter_state(state, &mut |field| {
                    let Field::Scalar(word) = field else { unreachable!("a state holds no slice") };
                    write(bytes, parts.next().expect("the codec is that of the state"), word);
                }),
            }
        }
    }

    /// Reads an output of `reducer` from the start of `bytes`, and writes it to `to`.
    ///
    /// # Safety
    ///
    /// The codec is that of the output's type, and the bytes are a valid output. `to` is aligned, and has
    /// room for one.
    pub unsafe fn decode_output(&self, reducer: &ReducerType, bytes: &[u8], to: *mut u8) {
        // SAFETY: passed on from the caller.
        unsafe {
            match self.plain_size {
                Some(size) => to.copy_from_nonoverlapping(bytes[..size].as_ptr(), size),
                None => reducer.gather_output(&mut self.scalars(bytes), to),
            }
        }
    }

    /// Reads a state of `reducer` from the start of `bytes`, and writes it to `to`.
    ///
    /// # Safety
    ///
    /// The codec is that of the state's type, and the bytes are a valid state. `to` is aligned, and has
    /// room for one.
    pub(crate) unsafe fn decode_state(&self, reducer: &ReducerType, bytes: &[u8], to: *mut u8) {
        // SAFETY: passed on from the caller.
        unsafe {
            match self.plain_size {
                Some(size) => to.copy_from_nonoverlapping(bytes[..size].as_ptr(), size),
                None => reducer.gather_state(&mut self.scalars(bytes), to),
            }
        }
    }

    /// Whether an array of the type has the same bytes on the host and on the GPU.
    pub(crate) fn is_verbatim(&self) -> bool {
        self.plain_size == Some(self.size)
    }

    /// Returns a function that gives the scalars of the value in `bytes`, one after the other.
    fn scalars(&self, bytes: &[u8]) -> impl FnMut() -> u128 {
        let mut parts = self.parts.iter();
        move || {
            let (part, mut word) = (parts.next().expect("the codec is that of the value"), [0; 16]);
            word[..part.len()].copy_from_slice(&bytes[part.clone()]);
            u128::from_le_bytes(word)
        }
    }

    /// Encodes as many values as `words` has scalars for.
    pub(crate) fn table(&self, words: &[u128]) -> Vec<u8> {
        let mut table = vec![0; words.len() / self.parts.len() * self.size];
        for (bytes, words) in table.chunks_mut(self.size).zip(words.chunks(self.parts.len())) {
            self.parts.iter().zip(words).for_each(|(part, &word)| write(bytes, part, word));
        }
        table
    }
}

fn write(bytes: &mut [u8], part: &Range<usize>, word: u128) {
    bytes[part.clone()].copy_from_slice(&word.to_le_bytes()[..part.len()]);
}
