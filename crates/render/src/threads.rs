//! The pool of threads that draws.

use std::num::NonZeroUsize;

use rayon::{ThreadPoolBuildError, ThreadPoolBuilder};

/// Sets up rayon's global pool with this many threads, or one for each core.
///
/// Linux, above all in a VM, often wakes a worker on the core that woke it, and a frame is over before the two are
/// moved apart. So when there is a thread for every core, each is tied to its own.
pub fn start_threads(count: Option<NonZeroUsize>) -> Result<(), ThreadPoolBuildError> {
    let count = count.or(std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get);
    let cores = core_affinity::get_core_ids().filter(|cores| cfg!(target_os = "linux") && cores.len() == count);
    let tie = move |index: usize| cores.iter().for_each(|cores| _ = core_affinity::set_for_current(cores[index]));
    ThreadPoolBuilder::new()
        .num_threads(count)
        .thread_name(|index| format!("draw {index}"))
        .start_handler(tie)
        .build_global()
}
