//! Values that are made once for each key, and kept as long as the process lives.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::Mutex;

use reduce_core::Error;

use crate::driver::fork;
use crate::lock::lock;

/// Threads that want one value wait for one to make it, and hold up no others.
type Slot<V> = Mutex<Option<&'static V>>;

pub struct Cache<K, V: 'static>(Mutex<HashMap<K, &'static Slot<V>>>);

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Eq + Hash, V> Cache<K, V> {
    /// The number of keys that have been asked for.
    pub fn count(&self) -> usize {
        lock(&self.0).len()
    }

    /// Returns the value for `key`, which `make` gives unless an earlier call has succeeded.
    pub fn get(&self, key: K, make: &dyn Fn() -> Result<V, Error>) -> Result<&'static V, Error> {
        fork::check()?;
        let slot = *lock(&self.0).entry(key).or_insert_with(|| Box::leak(Box::default()));
        let mut slot = lock(slot);
        match *slot {
            Some(value) => Ok(value),
            None => Ok(slot.insert(Box::leak(Box::new(make()?)))),
        }
    }
}
