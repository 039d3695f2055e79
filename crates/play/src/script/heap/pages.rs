//! Memory from the operating system, at a chosen address.

use std::{ffi::c_void, ops::Range, ptr};

/// Every system can map memory at a multiple of this.
pub const GRANULE: usize = 64 << 10;

/// The high halves of the addresses to try: from 256 GB to 2 TB, where systems put little of their own.
const HIGH_BITS: Range<u64> = 64..512;

pub struct Pages {
    start: *mut c_void,
    size: usize,
}

impl Pages {
    /// Both numbers are multiples of [`GRANULE`]. If the system grants no such address, any other serves.
    pub fn with_low_bits(low_bits: u32, size: usize) -> Option<Self> {
        for high_bits in HIGH_BITS {
            let Ok(wanted) = usize::try_from((high_bits << 32) | u64::from(low_bits)) else { break };
            if let Some(pages) = Self::near(wanted, size)
                && pages.address() == wanted
            {
                return Some(pages);
            }
        }
        Self::near(0, size)
    }

    pub fn address(&self) -> usize {
        self.start.expose_provenance()
    }

    pub fn size(&self) -> usize {
        self.size
    }

    #[cfg(unix)]
    fn near(address: usize, size: usize) -> Option<Self> {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANON;
        // SAFETY: without `MAP_FIXED` the address is a hint, and nothing that is mapped is replaced.
        let start = unsafe { libc::mmap(ptr::without_provenance_mut(address), size, access, flags, -1, 0) };
        (start != libc::MAP_FAILED).then(|| Self { start, size })
    }

    #[cfg(windows)]
    fn near(address: usize, size: usize) -> Option<Self> {
        use windows::{MEM_COMMIT, MEM_RESERVE, PAGE_READWRITE, VirtualAlloc};
        let address = ptr::without_provenance_mut(address);
        // SAFETY: reserving fails if any of the range is in use.
        let start = unsafe { VirtualAlloc(address, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE) };
        (!start.is_null()).then(|| Self { start, size })
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: this is the whole of a mapping that `near` made.
        unsafe {
            #[cfg(unix)]
            libc::munmap(self.start, self.size);
            #[cfg(windows)]
            windows::VirtualFree(self.start, 0, windows::MEM_RELEASE);
        }
    }
}

#[cfg(windows)]
mod windows {
    use std::ffi::c_void;

    pub const MEM_COMMIT: u32 = 0x1000;
    pub const MEM_RESERVE: u32 = 0x2000;
    pub const MEM_RELEASE: u32 = 0x8000;
    pub const PAGE_READWRITE: u32 = 4;

    #[link(name = "kernel32")]
    unsafe extern "system" {
        pub fn VirtualAlloc(address: *mut c_void, size: usize, kind: u32, protection: u32) -> *mut c_void;
        pub fn VirtualFree(address: *mut c_void, size: usize, kind: u32) -> i32;
    }
}
