//! Allocations whose size comes from the user. Each fails with an error where `Vec` would abort.

use crate::Error;

/// A smaller allocation would hold few huge pages, or none.
#[cfg(target_os = "linux")]
const MIN_BYTES: usize = 4 << 20;

/// A vector of `len` copies of `item`.
pub fn filled<T: Clone>(item: T, len: usize) -> Result<Vec<T>, Error> {
    let mut items = reserve(len)?;
    items.resize(len, item);
    Ok(items)
}

/// Appends copies of `item` until there are at least `len` items. The room grows as that of a `Vec` does.
#[inline]
pub fn grow<T: Clone>(items: &mut Vec<T>, len: usize, item: T) -> Result<(), Error> {
    if len > items.len() {
        let bytes = len.saturating_mul(size_of::<T>());
        items.try_reserve(len - items.len()).map_err(|_| Error::HostOutOfMemory { bytes })?;
        items.resize(len, item);
    }
    Ok(())
}

/// A copy of `items`.
pub fn copied<T: Copy>(items: &[T]) -> Result<Vec<T>, Error> {
    let mut copy = reserve(items.len())?;
    copy.extend_from_slice(items);
    Ok(copy)
}

/// An empty vector with room for `len` items.
pub fn reserve<T>(len: usize) -> Result<Vec<T>, Error> {
    let (mut items, bytes) = (Vec::<T>::new(), len.saturating_mul(size_of::<T>()));
    items.try_reserve_exact(len).map_err(|_| Error::HostOutOfMemory { bytes })?;
    // SAFETY: the vector has room for these bytes.
    unsafe { advise_huge_pages(items.as_mut_ptr().cast(), bytes) };
    Ok(items)
}

/// Asks for huge pages, because touching ordinary ones for the first time takes longer than many a
/// reduction that fills them.
///
/// # Safety
///
/// The caller owns so many bytes from `start` on.
#[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
pub unsafe fn advise_huge_pages(start: *mut u8, bytes: usize) {
    #[cfg(target_os = "linux")]
    if bytes >= MIN_BYTES {
        const ALIGNMENT: usize = 64 << 10;
        let skipped = start.addr().wrapping_neg() % ALIGNMENT;
        let bytes = (bytes - skipped) / ALIGNMENT * ALIGNMENT;
        // SAFETY: the range is whole pages of the caller's. The advice changes no byte, and may fail.
        unsafe { libc::madvise(start.add(skipped).cast(), bytes, libc::MADV_HUGEPAGE) };
    }
}
