//! Gives the application a last word when the process ends without asking: on a signal, a panic or a lost display.

use std::sync::OnceLock;

static HOOK: OnceLock<Box<dyn Fn() + Send + Sync>> = OnceLock::new();

/// Has `hook` called before the process ends, on any thread and perhaps more than once. A process has one hook.
pub fn before_shutdown(egui: &egui::Context, hook: impl Fn() + Send + Sync + 'static) -> anyhow::Result<()> {
    anyhow::ensure!(HOOK.set(Box::new(hook)).is_ok(), "the process already has a shutdown hook");
    // A panic on a pool's thread aborts, and drops nothing.
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report_panic(panic);
        run_hook();
    }));
    x11::catch_lost_display();
    signals::catch(egui.clone())
}

pub(crate) fn run_hook() {
    if let Some(hook) = HOOK.get() {
        hook();
    }
}

#[cfg(unix)]
mod signals {
    use std::time::{Duration, Instant};

    use signal_hook::{
        consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM},
        iterator::Signals,
    };

    /// How long a signal waits for an edit that is under way.
    const MAX_WAIT_FOR_FRAME: Duration = Duration::from_secs(3);

    pub fn catch(egui: egui::Context) -> anyhow::Result<()> {
        let wanted = [SIGTERM, SIGHUP, SIGINT, SIGQUIT].into_iter().filter(|&signal| !is_ignored(signal));
        let mut signals = Signals::new(wanted)?;
        std::thread::spawn(move || {
            for signal in signals.forever() {
                // What is already done goes first, in case the process is killed while it waits.
                super::run_hook();
                wait_for_queued_input(&egui);
                super::run_hook();
                let _ = signal_hook::low_level::emulate_default_handler(signal);
            }
        });
        Ok(())
    }

    /// Waits for the frame that is under way, and for one more, which takes the input that came meanwhile.
    fn wait_for_queued_input(egui: &egui::Context) {
        let deadline = Instant::now() + MAX_WAIT_FOR_FRAME;
        let wanted = egui.cumulative_frame_nr() + 2;
        while egui.cumulative_frame_nr() < wanted && Instant::now() < deadline {
            egui.request_repaint();
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    /// As `nohup` leaves SIGHUP. Catching it would end a process that was meant to go on.
    #[allow(unsafe_code)]
    fn is_ignored(signal: libc::c_int) -> bool {
        // SAFETY: all zeros is a valid `sigaction`, and with a null new action the call only fills in the old one.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
        }
    }
}

#[cfg(not(unix))]
mod signals {
    pub fn catch(_: egui::Context) -> anyhow::Result<()> {
        Ok(())
    }
}

#[cfg(all(unix, not(target_os = "macos")))]
mod x11 {
    use std::io::Write;

    use x11_dl::xlib::{Display, Xlib};

    /// Xlib's own handler calls `exit`, so the event loop never returns. Under Wayland it does.
    #[allow(unsafe_code)]
    pub fn catch_lost_display() {
        if let Ok(xlib) = Xlib::open() {
            // SAFETY: the handler has the signature that Xlib expects and never returns, and x11-dl keeps Xlib loaded.
            unsafe { (xlib.XSetIOErrorHandler)(Some(on_lost_display)) };
        }
    }

    extern "C" fn on_lost_display(_: *mut Display) -> libc::c_int {
        super::run_hook();
        // The terminal may have gone with the display.
        let _ = writeln!(std::io::stderr(), "error: the connection to the display was lost");
        std::process::exit(1)
    }
}

#[cfg(not(all(unix, not(target_os = "macos"))))]
mod x11 {
    pub fn catch_lost_display() {}
}
