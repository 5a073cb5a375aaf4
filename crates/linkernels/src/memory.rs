//! Room for large arrays.

/// Below this size, an array has too few pages for their number to matter.
const LARGE: usize = 4 << 20;

/// Asks Linux to keep a large array in pages of 2 MiB, as NumPy does. Call it before the array is
/// filled: that then takes fewer page faults, and rows in shuffled order are found sooner.
#[allow(unsafe_code)]
pub fn prefer_huge_pages<T>(array: &mut Vec<T>) {
    let bytes = array.capacity() * size_of::<T>();
    if bytes >= LARGE {
        #[cfg(target_os = "linux")]
        // SAFETY: this advice changes no byte and no permission, and it does no harm if it is refused.
        unsafe {
            let before = array.as_ptr().addr() % 4096;
            let first_page = array.as_mut_ptr().wrapping_byte_sub(before);
            libc::madvise(first_page.cast(), before + bytes, libc::MADV_HUGEPAGE);
        }
    }
}
