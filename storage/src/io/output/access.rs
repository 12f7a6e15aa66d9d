//! Who may use a file: its owner, group, mode and access control list (ACL), with its other extended attributes.

use std::ffi::{OsStr, OsString};
use std::fs::{File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

use xattr::FileExt;

const MODE_BITS: u32 = 0o7777;
const SET_USER_ID: u32 = 0o4000;
/// These vouch for the old contents or grant rights to them, so writing a file in place would not keep them either.
const BOUND_TO_CONTENTS: [&str; 3] = ["security.capability", "security.ima", "security.evm"];

/// Gives `new` the access of `old`. The mode comes last, so a private `new` is never open to anyone that `old` is not.
pub(super) fn copy(old: &File, new: &File) -> io::Result<()> {
    let wanted = old.metadata()?;
    if new.metadata()?.gid() != wanted.gid() {
        fchown(new, None, Some(wanted.gid())).map_err(cannot_keep(format!("group {}", wanted.gid())))?;
    }
    // Only root may give a file away. Anyone else who may write the old file becomes the owner of the new one.
    let owner_kept = fchown(new, Some(wanted.uid()), None).is_ok();
    copy_attributes(old, new)?;
    let mode = wanted.mode()
        & if owner_kept {
            MODE_BITS
        } else {
            MODE_BITS & !SET_USER_ID
        };
    if new.metadata()?.mode() & MODE_BITS != mode {
        new.set_permissions(Permissions::from_mode(mode))
            .map_err(cannot_keep("mode"))?;
    }
    Ok(())
}

fn copy_attributes(old: &File, new: &File) -> io::Result<()> {
    let names = attribute_names(old)?;
    // A new file inherits the default ACL of its folder, which the old one may never have had.
    for inherited in attribute_names(new)?
        .iter()
        .filter(|name| is_acl(name) && !names.contains(name))
    {
        new.remove_xattr(inherited).map_err(cannot_keep("ACL"))?;
    }
    for name in names
        .iter()
        .filter(|name| !BOUND_TO_CONTENTS.iter().any(|bound| name == bound))
    {
        let copied = old
            .get_xattr(name)
            .and_then(|value| new.set_xattr(name, &value.unwrap_or_default()));
        // Other attributes may need rights that we lack, and are no reason to refuse.
        if is_acl(name) {
            copied.map_err(cannot_keep("ACL"))?;
        }
    }
    Ok(())
}

fn attribute_names(file: &File) -> io::Result<Vec<OsString>> {
    match file.list_xattr() {
        Err(error) if error.kind() == ErrorKind::Unsupported => Ok(Vec::new()),
        names => Ok(names?.collect()),
    }
}

fn is_acl(name: &OsStr) -> bool {
    name == "system.posix_acl_access" || name == "system.nfs4_acl"
}

fn cannot_keep(what: impl std::fmt::Display) -> impl FnOnce(io::Error) -> io::Error {
    move |cause| {
        let problem = format!("the old file's {what} cannot be kept: {cause}; remove that file, or use another name");
        io::Error::new(cause.kind(), problem)
    }
}
