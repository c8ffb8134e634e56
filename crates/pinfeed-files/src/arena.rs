//! Millions of short byte strings, at five bytes each beyond their text.

use xxhash_rust::xxh3::Xxh3;

/// A block is closed at this size, so that growing an arena never copies much or leaves much unused.
const BLOCK_BYTES: usize = 256 << 10;

/// A block with fewer entries than this is not worth its own allocations.
const FEWEST_ENTRIES: usize = 64;

/// The length byte that says that four more bytes hold the length.
const LONG: u8 = u8::MAX;

/// A list of byte strings that only grows.
#[derive(Default)]
pub struct Arena {
    /// Each block with the index of its first entry, in order.
    blocks: Vec<(usize, Block)>,
    len: usize,
}

impl Arena {
    pub fn len(&self) -> usize {
        self.len
    }

    /// Panics past the end.
    pub fn get(&self, index: usize) -> &[u8] {
        let (first, block) = &self.blocks[self.blocks.partition_point(|(first, _)| *first <= index) - 1];
        entry_at(&block.text, block.starts[index - first])
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.blocks.iter().flat_map(|(_, block)| block.iter())
    }

    pub fn push(&mut self, entry: &[u8]) {
        if self.blocks.last().is_none_or(|(_, block)| block.text.len() >= BLOCK_BYTES) {
            self.start_block(Block::default());
        }
        self.blocks.last_mut().expect("a block was started").1.push(entry);
        self.len += 1;
    }

    /// Adds a block's entries, without a copy unless they are few.
    pub fn push_block(&mut self, block: Block) {
        if block.starts.len() < FEWEST_ENTRIES {
            block.iter().for_each(|entry| self.push(entry));
        } else {
            self.start_block(block);
        }
    }

    pub fn append(&mut self, other: Self) {
        other.blocks.into_iter().for_each(|(_, block)| self.push_block(block));
    }

    fn start_block(&mut self, block: Block) {
        self.shrink_to_fit();
        let first = self.len;
        self.len += block.starts.len();
        self.blocks.push((first, block));
    }

    pub fn shrink_to_fit(&mut self) {
        if let Some((_, block)) = self.blocks.last_mut() {
            block.shrink_to_fit();
        }
    }

    /// A hash of the entries in their order, whichever blocks hold them. Saved states rely on it.
    pub fn fingerprint(&self) -> u64 {
        let mut hasher = Xxh3::new();
        for entry in self.iter() {
            hasher.update(&(entry.len() as u64).to_le_bytes());
            hasher.update(entry);
        }
        hasher.digest()
    }
}

/// Byte strings in one allocation, which can be sorted where they are.
#[derive(Default)]
pub struct Block {
    /// Each entry after its length, as [`write_entry`] writes them.
    text: Vec<u8>,
    starts: Vec<u32>,
}

impl Block {
    /// Whether the text is close to the 4 GiB that `starts` can address.
    pub fn is_full(&self) -> bool {
        self.text.len() > u32::MAX as usize - (1 << 20)
    }

    pub fn push(&mut self, entry: &[u8]) {
        reserve_gently(&mut self.starts, 1);
        reserve_gently(&mut self.text, entry.len() + 5);
        self.starts.push(u32::try_from(self.text.len()).expect("the block is not full"));
        write_entry(&mut self.text, entry);
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.starts.iter().map(|&start| entry_at(&self.text, start))
    }

    pub fn sort(&mut self) {
        self.starts.sort_unstable_by_key(|&start| entry_at(&self.text, start));
    }

    pub fn shrink_to_fit(&mut self) {
        self.text.shrink_to_fit();
        self.starts.shrink_to_fit();
    }
}

/// Like `Vec::reserve`, but a large vector grows by a sixteenth, where doubling would double the peak.
pub fn reserve_gently<T>(vector: &mut Vec<T>, more: usize) {
    if vector.capacity() - vector.len() < more {
        let step =
            if size_of_val(vector.as_slice()) < BLOCK_BYTES { vector.len() } else { vector.len() / 16 };
        vector.reserve_exact(more.max(step));
    }
}

/// Appends `entry`, which is under 4 GiB, after its length.
pub fn write_entry(text: &mut Vec<u8>, entry: &[u8]) {
    match u8::try_from(entry.len()) {
        Ok(len) if len != LONG => text.push(len),
        _ => {
            text.push(LONG);
            text.extend(u32::try_from(entry.len()).expect("entries are limited in size").to_le_bytes());
        }
    }
    text.extend_from_slice(entry);
}

/// The entry that [`write_entry`] put at the start of `text`, and what follows it.
pub fn split_entry(text: &[u8]) -> (&[u8], &[u8]) {
    match *text {
        [LONG, a, b, c, d, ref rest @ ..] => rest.split_at(u32::from_le_bytes([a, b, c, d]) as usize),
        _ => text[1..].split_at(text[0].into()),
    }
}

fn entry_at(text: &[u8], start: u32) -> &[u8] {
    split_entry(&text[start as usize..]).0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn entries_come_back_however_they_were_added() {
        let entries: Vec<Vec<u8>> = (0..5000).map(|n| vec![n as u8; n * 7 % 300]).collect();
        let (mut pushed, mut joined) = (Arena::default(), Arena::default());
        entries.iter().for_each(|entry| pushed.push(entry));
        for part in entries.chunks(1000).flat_map(|part| [&part[..10], &part[10..10], &part[10..]]) {
            let mut block = Block::default();
            part.iter().for_each(|entry| block.push(entry));
            joined.push_block(block);
        }
        for arena in [&pushed, &joined] {
            assert!(arena.blocks.len() > 1);
            assert!((0..arena.len()).map(|index| arena.get(index)).eq(entries.iter().map(Vec::as_slice)));
        }
        assert_eq!(pushed.fingerprint(), joined.fingerprint());
    }
}
