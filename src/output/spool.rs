//! One nameless temporary file that holds the blocks of every log.
//!
//! A single file makes the limit on disk exact, costs one descriptor, and lets a flood rewrite
//! pages that are already in memory.

use std::cell::RefCell;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::rc::Rc;

use crate::sys;

pub const BLOCK: usize = 64 << 10;
const MAX_SLOTS: u32 = ((512 << 20) / BLOCK) as u32;

/// A handle. Its clones share the file.
#[derive(Clone, Default)]
pub struct Spool(Rc<RefCell<Slots>>);

#[derive(Default)]
struct Slots {
    /// Opened for the first block, and closed when none is left.
    file: Option<File>,
    count: u32,
    free: Vec<u32>,
}

impl Spool {
    /// Whether `bytes` more could be stored without any log giving up a block.
    pub fn has_room(&self, bytes: usize) -> bool {
        let slots = self.0.borrow();
        (MAX_SLOTS - slots.count) as usize + slots.free.len() > bytes / BLOCK
    }

    /// Fails if the spool or the disk is full.
    pub(super) fn store(&self, block: &[u8]) -> io::Result<u32> {
        let slots = &mut *self.0.borrow_mut();
        let slot = slots.free.last().copied().unwrap_or(slots.count);
        if slot == MAX_SLOTS {
            return Err(io::ErrorKind::StorageFull.into());
        }
        let file = match &mut slots.file {
            Some(file) => file,
            none => none.insert(sys::scratch_file()?),
        };
        file.seek(position(slot, 0))?;
        file.write_all(block)?;
        if slots.free.pop().is_none() {
            slots.count += 1;
        }
        Ok(slot)
    }

    pub(super) fn read(&self, slot: u32, offset: usize, into: &mut [u8]) -> io::Result<()> {
        let mut slots = self.0.borrow_mut();
        let file = slots.file.as_mut().ok_or(io::ErrorKind::NotFound)?;
        file.seek(position(slot, offset))?;
        file.read_exact(into)
    }

    pub(super) fn release(&self, slot: u32) {
        self.0.borrow_mut().free.push(slot);
    }

    /// Gives the disk space back if no log is using any.
    pub(super) fn shrink(&self) {
        let mut slots = self.0.borrow_mut();
        if slots.free.len() == slots.count as usize {
            *slots = Slots::default();
        }
    }
}

fn position(slot: u32, offset: usize) -> SeekFrom {
    SeekFrom::Start(u64::from(slot) * BLOCK as u64 + offset as u64)
}
