//! Says why a window cannot open, before a library panics over it.

use anyhow::Result;

pub const WITHOUT_A_WINDOW: &str = "`softbox render FILE --out A.png` draws a picture without one";

#[cfg(all(unix, not(target_os = "macos")))]
pub fn check() -> Result<()> {
    use anyhow::ensure;
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    let is_wayland = is_set("WAYLAND_DISPLAY") || is_set("WAYLAND_SOCKET");
    ensure!(is_wayland || is_set("DISPLAY"), "the editor needs a display, and there is none; {WITHOUT_A_WINDOW}");
    let missing = |library: &str, package: &str| {
        format!("the window needs the system library {library}, from a package such as {package}")
    };
    ensure!(xkbcommon_dl::xkbcommon_option().is_some(), missing("libxkbcommon.so.0", "libxkbcommon0"));
    ensure!(
        is_wayland || xkbcommon_dl::x11::xkbcommon_x11_option().is_some(),
        missing("libxkbcommon-x11.so.0", "libxkbcommon-x11-0")
    );
    if !is_wayland && let Err(error) = open_x11_libraries() {
        anyhow::bail!("the window needs a system library that is missing: {error}");
    }
    Ok(())
}

/// winit reports only that it could not connect.
#[cfg(all(unix, not(target_os = "macos")))]
fn open_x11_libraries() -> Result<(), x11_dl::error::OpenError> {
    x11_dl::xlib::Xlib::open()?;
    x11_dl::xlib_xcb::Xlib_xcb::open()?;
    x11_dl::xcursor::Xcursor::open()?;
    x11_dl::xinput2::XInput2::open().map(drop)
}

#[cfg(not(all(unix, not(target_os = "macos"))))]
pub fn check() -> Result<()> {
    Ok(())
}
