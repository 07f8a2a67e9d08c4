//! Buffers for an exchange that are as large as pointstamp's batches. Timely's own hold 8 KiB.

use timely::container::{ContainerBuilder, LengthPreservingContainerBuilder, PushInto};

pub const CAPACITY: usize = 131_072;

#[derive(Default)]
pub struct LargeBuffers {
    filling: Vec<u64>,
    sent: Vec<u64>,
}

impl PushInto<u64> for LargeBuffers {
    #[inline]
    fn push_into(&mut self, number: u64) {
        self.filling.push(number);
    }
}

impl ContainerBuilder for LargeBuffers {
    type Container = Vec<u64>;

    #[inline]
    fn extract(&mut self) -> Option<&mut Vec<u64>> {
        if self.filling.len() < CAPACITY {
            return None;
        }
        self.finish()
    }

    fn finish(&mut self) -> Option<&mut Vec<u64>> {
        if self.filling.is_empty() {
            return None;
        }
        std::mem::swap(&mut self.filling, &mut self.sent);
        self.filling.clear();
        self.filling.reserve(CAPACITY);
        Some(&mut self.sent)
    }
}

impl LengthPreservingContainerBuilder for LargeBuffers {}
