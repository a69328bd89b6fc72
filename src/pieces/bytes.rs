//! A partial result as a message: its fingerprint, its range, whether it has items, its head, its states and its tail.

use std::any::TypeId;
use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{LazyLock, Mutex, PoisonError};

use reduce_core::algebra::forest::Cover;
use reduce_core::data::Value;
use reduce_core::device::ir::Program;
use reduce_core::shape::table::Array;
use xxhash_rust::xxh3::Xxh3;

use super::Partial;
use super::message::{Message, Received, Writer};
use super::piece::LONGEST;
use crate::source::check_on_host;
use crate::{Error, Reducer, Reducible};

type Header = (u128, usize, usize, bool);

impl<T: Reducible, R: Reducer<T>> Partial<T, R> {
    /// Bytes for another process of the same build. They are not storage.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut message = Message::default();
        let header: Header =
            (fingerprint(&self.reducer), self.range.start, self.range.end, self.has_items);
        message.put(&header);
        self.head.iter().for_each(|item| message.put(item));
        self.forest.nodes().iter().for_each(|(_, state)| message.put(state));
        self.tail.iter().for_each(|state| message.put(state));
        message.sealed()
    }

    /// The partial result of `reducer` that [`to_bytes`](Self::to_bytes) made these bytes of.
    ///
    /// # Errors
    ///
    /// [`Error::BadPartial`] if they are damaged. [`Error::WrongFingerprint`] if they were made with
    /// another item type, reducer type, reducer's fields or device code, or by another compiler.
    pub fn from_bytes(reducer: R, bytes: &[u8]) -> Result<Self, Error> {
        check_on_host(&reducer)?;
        let reader = &mut Received::new(bytes)?;
        if reader.rest() < Header::TYPE.packed_size() {
            return Err(Error::BadPartial);
        }
        let (their_fingerprint, start, end, has_items) = Header::__gather(reader);
        if their_fingerprint != fingerprint(&reducer) {
            return Err(Error::WrongFingerprint);
        } else if start > end || end > LONGEST {
            return Err(Error::BadPartial);
        }

        let cover = Cover::of(start..end);
        let (nodes, head) = (cover.nodes(), cover.head);
        let item_bytes = head.len() * Option::<T>::TYPE.packed_size();
        if reader.rest() != item_bytes + nodes.clone().count() * R::State::TYPE.packed_size() {
            return Err(Error::BadPartial);
        }
        let mut partial = Self { has_items, ..Self::empty(reducer, start) };
        head.for_each(|_| partial.push_item(Reducible::__gather(reader)));
        nodes.for_each(|node| partial.push_node(node, Reducible::__gather(reader)));
        // Bytes that are no `bool`, enum or `Option` have become some value of it.
        if partial.to_bytes() == bytes { Ok(partial) } else { Err(Error::BadPartial) }
    }
}

/// A `TypeId` differs between compilers and versions of a crate, but not with the code of a method. So
/// that goes in too, where it is device code.
pub(super) fn fingerprint<T: Reducible, R: Reducer<T>>(reducer: &R) -> u128 {
    static OF_TYPES: LazyLock<Mutex<HashMap<TypeId, u128>>> = LazyLock::new(Mutex::default);
    let types = typeid::of::<(T, R)>();
    let mut known = OF_TYPES.lock().unwrap_or_else(PoisonError::into_inner);
    let of_types = known.entry(types).or_insert_with(|| {
        let code = Program::of::<Array<T>, R>().map(|program| program.functions);
        let mut hasher = Xxh3::new();
        (types, T::TYPE.packed_size(), R::State::TYPE.packed_size(), code.ok()).hash(&mut hasher);
        hasher.digest128()
    });
    *of_types ^ hash_of_fields(reducer)
}

/// A hash of the reducer's fields, and of the items that it borrows.
pub(super) fn hash_of_fields(reducer: &impl Reducible) -> u128 {
    let mut hasher = Xxh3::new();
    reducer.__scatter(&mut Writer(|scalar: &[u8]| hasher.update(scalar)));
    hasher.digest128()
}
