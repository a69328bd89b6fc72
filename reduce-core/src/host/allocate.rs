//! Allocations whose size comes from the user. Each fails with an error where `Vec` would abort.

use crate::Error;

/// A smaller one would hold few huge pages, or none.
#[cfg(target_os = "linux")]
const MIN_BYTES: usize = 4 << 20;

/// A vector of `len` copies of `item`.
pub fn filled<T: Clone>(item: T, len: usize) -> Result<Vec<T>, Error> {
    let mut items = reserve(len)?;
    items.resize(len, item);
    Ok(items)
}

/// A copy of `items`.
pub fn copied<T: Copy>(items: &[T]) -> Result<Vec<T>, Error> {
    let mut copy = reserve(items.len())?;
    copy.extend_from_slice(items);
    Ok(copy)
}

/// An empty vector with room for `len` items.
///
/// Touching ordinary pages for the first time takes longer than many a reduction that fills them.
pub fn reserve<T>(len: usize) -> Result<Vec<T>, Error> {
    let mut items = Vec::<T>::new();
    items
        .try_reserve_exact(len)
        .map_err(|_| Error::HostOutOfMemory { bytes: len.saturating_mul(size_of::<T>()) })?;
    #[cfg(target_os = "linux")]
    if len * size_of::<T>() >= MIN_BYTES {
        const ALIGNMENT: usize = 64 << 10;
        let skipped = items.as_ptr().addr().wrapping_neg() % ALIGNMENT;
        let bytes = (len * size_of::<T>() - skipped) / ALIGNMENT * ALIGNMENT;
        // SAFETY: these are whole pages of the vector's. The advice changes no byte, and may fail.
        unsafe {
            libc::madvise(items.as_mut_ptr().byte_add(skipped).cast(), bytes, libc::MADV_HUGEPAGE)
        };
    }
    Ok(items)
}
