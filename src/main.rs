//! The `softbox` program.

// Loading a scene makes millions of small allocations, and textures gain from its huge pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    softbox::cli::main(softbox::scene::Registry::default())
}
