//! Paths that name an open descriptor, such as `/dev/stdout` and `/proc/self/fd/3`.
//!
//! Opening such a path would give a second offset into the file, so that we and the descriptor's owner would write over
//! each other. The descriptor is duplicated instead.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::os::fd::RawFd;
use std::path::{Path, PathBuf};

use filedescriptor::FileDescriptor;
use rustix::fs::{OFlags, fcntl_getfl};

pub(super) struct Descriptor {
    path: PathBuf,
    number: RawFd,
    /// The process that has it open, unless that is this one.
    other_process: Option<i32>,
}

impl Descriptor {
    /// The descriptor that a path names, whose folder must be canonical.
    pub fn at(path: &Path) -> Option<Descriptor> {
        let parts: Vec<&str> = path.to_str()?.split('/').collect();
        let (other_process, number) = match parts[..] {
            ["", "dev", "fd", number] => (None, number),
            ["", "proc", process, "fd", number] | ["", "proc", process, "task", _, "fd", number] => {
                // Our own process id differs from this one if `/proc` belongs to an outer namespace.
                let is_own = fs::read_link("/proc/self").is_ok_and(|own| own == Path::new(process));
                (if is_own { None } else { Some(process.parse().ok()?) }, number)
            }
            _ => return None,
        };
        Some(Descriptor {
            path: path.into(),
            number: number.parse().ok()?,
            other_process,
        })
    }

    /// A file that writes where the descriptor would.
    pub fn open(&self) -> io::Result<File> {
        // This fails if the descriptor is closed.
        fs::metadata(&self.path)?;
        match self.other_process {
            None => {
                let file = FileDescriptor::dup(&self.number).and_then(|copy| copy.as_file());
                let file = file.map_err(io::Error::other)?;
                check_writable(fcntl_getfl(&file)?)?;
                Ok(file)
            }
            #[cfg(target_os = "linux")]
            Some(process) => self.open_in(process),
            #[cfg(not(target_os = "linux"))]
            Some(_) => Err(io::Error::other(
                "it is a descriptor of another process; redirect standard output instead",
            )),
        }
    }

    /// Taking a descriptor from another process needs the right to debug it, so that is done only if the offset matters.
    #[cfg(target_os = "linux")]
    fn open_in(&self, process: i32) -> io::Result<File> {
        use rustix::process::{Pid, PidfdFlags, PidfdGetfdFlags, pidfd_getfd, pidfd_open};

        let details = fs::read_to_string(format!("/proc/{process}/fdinfo/{}", self.number))?;
        let octal = details
            .lines()
            .find_map(|line| line.strip_prefix("flags:"))
            .unwrap_or_default();
        let flags = OFlags::from_bits_retain(u32::from_str_radix(octal.trim(), 8).map_err(io::Error::other)?);
        check_writable(flags)?;
        if flags.contains(OFlags::APPEND) || !self.path.is_file() {
            return File::options().append(true).open(&self.path);
        }
        let process = Pid::from_raw(process).ok_or(ErrorKind::NotFound)?;
        let taken = pidfd_open(process, PidfdFlags::empty())
            .and_then(|process| pidfd_getfd(process, self.number, PidfdGetfdFlags::empty()));
        taken.map(File::from).map_err(|cause| {
            let problem = format!("another process's offset cannot be shared: {cause}; have it opened for appending");
            io::Error::new(cause.kind(), problem)
        })
    }
}

fn check_writable(flags: OFlags) -> io::Result<()> {
    if flags.intersects(OFlags::WRONLY | OFlags::RDWR) {
        return Ok(());
    }
    Err(io::Error::new(
        ErrorKind::PermissionDenied,
        "the descriptor is not open for writing; open it with > or >>",
    ))
}
