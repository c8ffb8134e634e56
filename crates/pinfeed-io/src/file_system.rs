//! The kinds of file system that must be read in different ways.

/// Where a file lies.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum FileSystem {
    Disk,
    /// Its files are in RAM already.
    Ramdisk,
    /// A read can fail for a while, which under a mapping would be a signal and not an error.
    Network,
    /// As `Network`, and a file that is not open may be given another inode.
    Fuse,
}

impl FileSystem {
    /// The kind that Linux's `statfs` calls `magic`.
    #[cfg_attr(not(target_os = "linux"), allow(dead_code))]
    pub fn of_magic(magic: u32) -> Self {
        match magic {
            0x0102_1994 | 0x8584_58f6 => Self::Ramdisk,
            0x6573_5546 => Self::Fuse,
            0x6969 // NFS
            | 0x0bd0_0bd0 // Lustre
            | 0x4750_4653 // GPFS
            | 0x1983_0326 // BeeGFS
            | 0x00c3_6400 // Ceph
            | 0x1803_1977 // Weka
            | 0xaad7_aaea // PanFS
            | 0x2003_0528 // OrangeFS
            | 0x517b | 0xff53_4d42 | 0xfe53_4d42 // SMB
            | 0x0102_1997 // 9P
            | 0x5346_414f | 0x6b41_4653 // AFS
            | 0x0116_1970 // GFS2
            | 0x7461_636f // OCFS2
            => Self::Network,
            _ => Self::Disk,
        }
    }

    pub fn is_safe_to_map(self) -> bool {
        matches!(self, Self::Disk | Self::Ramdisk)
    }
}
