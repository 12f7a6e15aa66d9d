//! The one kernel behind projection, routing and the scan of vectors: dot products of bytes, exact on every CPU.

use bytemuck::{Pod, Zeroable};
use fearless_simd::prelude::*;
use fearless_simd::{dispatch, i8x64, i32x16, u8x64};
use fearless_simd_macros::simd;

use super::Cpu;
use super::bytes::ByteLine;

/// The points in a tile. Each line of a tile holds four coordinates of each, plus 128.
pub(crate) const TILE: usize = 16;
/// The most queries in one call. With four tiles, their sums fill half of AVX-512's registers.
pub(crate) const QUERIES: usize = 4;

/// Something for each point of a tile.
#[derive(Clone, Copy, Default)]
#[repr(C, align(64))]
pub(crate) struct PerPoint<T>(pub [T; TILE]);

/// A number for each point of a tile, in a form that can be saved.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct TileFloats(pub [f32; TILE]);

/// A query's coordinates, from −127 to 127, four to a word.
#[derive(Clone, Copy, Default)]
#[cfg_attr(
    not(target_arch = "x86_64"),
    expect(dead_code, reason = "other CPUs need only the words")
)]
pub(crate) struct Code<'a> {
    pub words: &'a [i32],
    /// What [`fit`] took out of the words.
    pub spills: &'a [Spill],
    /// The sum of the coordinates. Stored points have 128 added, which raises each product by 128 times this sum.
    pub sum: i32,
}

/// The half of a query's word that [`fit`] took out, and the place of that word.
#[derive(Clone, Copy)]
#[cfg_attr(not(target_arch = "x86_64"), expect(dead_code, reason = "only AVX2 has any"))]
pub(crate) struct Spill {
    place: usize,
    word: i32,
}

/// Readies a query's words for [`dots`] on this CPU.
///
/// AVX2 adds each two neighbouring products in 16 bits. A stored byte is at most 255, so that cannot overflow if the
/// query's two coordinates add up to at most 128 in magnitude. The few words in which they do not are halved, and
/// their other halves become spills, which are multiplied apart.
#[inline(always)]
pub(crate) fn fit<S: Simd>(simd: S, words: &mut [i32], spills: &mut Vec<Spill>) {
    if !Cpu(simd.level()).is_only_avx2() {
        return;
    }
    for (place, word) in words.iter_mut().enumerate() {
        let bytes: [i8; 4] = bytemuck::cast(*word);
        let [a, b, c, d] = bytes.map(i32::from);
        if (a + b).abs().max((c + d).abs()) > 128 {
            *word = bytemuck::cast(bytes.map(|byte| byte / 2));
            spills.push(Spill {
                place,
                word: bytemuck::cast(bytes.map(|byte| byte - byte / 2)),
            });
        }
    }
}

/// The dot products of up to four queries with every point of some tiles: all tiles for the first query, and so on.
pub(crate) fn dots(cpu: Cpu, tiles: &[ByteLine], queries: &[Code<'_>], out: &mut [PerPoint<i32>]) {
    #[cfg(target_arch = "x86_64")]
    if x86::dots(cpu, tiles, queries, out) {
        return;
    }
    dispatch!(cpu.0, simd => portable(simd, tiles, queries, out));
}

#[simd]
fn portable<S: Simd>(simd: S, tiles: &[ByteLine], queries: &[Code<'_>], out: &mut [PerPoint<i32>]) {
    let mut out = out.iter_mut();
    for query in queries {
        for (tile, out) in tiles.chunks_exact(query.words.len()).zip(&mut out) {
            let mut sum = i32x16::splat(simd, 0);
            for (line, &word) in tile.iter().zip(query.words) {
                let points: i8x64<S> = (u8x64::load_array_ref(simd, &line.0) ^ 0x80).bitcast();
                let coordinates: i8x64<S> = i32x16::splat(simd, word).bitcast();
                sum += points.pairwise_dot_product(coordinates).pairwise_widening_add();
            }
            sum.store_array(&mut out.0);
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[allow(
    clippy::needless_range_loop,
    reason = "the loops over registers are unrolled, and index several arrays"
)]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::cast;
    use fearless_simd::kernel;

    use super::{ByteLine, Code, Cpu, PerPoint};

    /// Returns whether the CPU has a kernel here.
    pub fn dots(cpu: Cpu, tiles: &[ByteLine], queries: &[Code<'_>], out: &mut [PerPoint<i32>]) -> bool {
        match queries {
            [a] => with_count(cpu, tiles, [*a], out),
            [a, b] => with_count(cpu, tiles, [*a, *b], out),
            [a, b, c] => with_count(cpu, tiles, [*a, *b, *c], out),
            [a, b, c, d] => with_count(cpu, tiles, [*a, *b, *c, *d], out),
            _ => false,
        }
    }

    fn with_count<const Q: usize>(
        cpu: Cpu,
        tiles: &[ByteLine],
        queries: [Code<'_>; Q],
        out: &mut [PerPoint<i32>],
    ) -> bool {
        let lines = queries[0].words.len();
        let mut done = 0;
        let count = tiles.len() / lines;
        if let Some(proof) = cpu.0.as_avx512() {
            while done < count {
                let tiles = &tiles[done * lines..];
                let out = &mut out[done..];
                // Four tiles at a time is fastest, but three are taken where four would leave only one or two.
                done += match count - done {
                    1 => vnni::<Q, 1>(proof, tiles, &queries, out, count),
                    2 => vnni::<Q, 2>(proof, tiles, &queries, out, count),
                    3 | 5 | 6 | 9 => vnni::<Q, 3>(proof, tiles, &queries, out, count),
                    _ => vnni::<Q, 4>(proof, tiles, &queries, out, count),
                };
            }
        } else if let Some(proof) = cpu.0.as_avx2() {
            avx2::<Q>(proof, tiles, &queries, out);
        }
        cpu.0.as_avx2().is_some()
    }

    kernel!(
        /// Does `T` tiles, and returns that number. The instruction wants the points unsigned, so the 128 that was
        /// added to them is taken off the sums beforehand.
        fn vnni<const Q: usize, const T: usize>(
            _proof: Avx512,
            tiles: &[ByteLine],
            queries: &[Code<'_>; Q],
            out: &mut [PerPoint<i32>],
            stride: usize,
        ) -> usize {
            let lines = queries[0].words.len();
            // Plain loops, since closures are not inlined into a function with its own target features.
            let mut streams = [&tiles[..lines]; T];
            let mut words = [&queries[0].words[..lines]; Q];
            let mut sums = [[_mm512_setzero_si512(); T]; Q];
            let mut points = [_mm512_setzero_si512(); T];
            for tile in 0..T {
                streams[tile] = &tiles[tile * lines..][..lines];
            }
            for query in 0..Q {
                words[query] = &queries[query].words[..lines];
                sums[query] = [_mm512_set1_epi32(-128 * queries[query].sum); T];
            }
            for line in 0..lines {
                for tile in 0..T {
                    points[tile] = cast(streams[tile][line]);
                }
                for query in 0..Q {
                    let coordinates = _mm512_set1_epi32(words[query][line]);
                    for tile in 0..T {
                        sums[query][tile] = _mm512_dpbusd_epi32(sums[query][tile], points[tile], coordinates);
                    }
                }
            }
            for query in 0..Q {
                for tile in 0..T {
                    out[query * stride + tile] = PerPoint(cast(sums[query][tile]));
                }
            }
            T
        }
    );

    kernel!(
        /// The queries must have been through [`super::fit`].
        fn avx2<const Q: usize>(_proof: Avx2, tiles: &[ByteLine], queries: &[Code<'_>; Q], out: &mut [PerPoint<i32>]) {
            let lines = queries[0].words.len();
            let count = tiles.len() / lines;
            let mut words = [&queries[0].words[..lines]; Q];
            for query in 0..Q {
                words[query] = &queries[query].words[..lines];
            }
            let add = |sums: [__m256i; 2], points: ByteLine, word: i32| {
                let points = cast::<_, [__m256i; 2]>(points);
                let coordinates = _mm256_set1_epi32(word);
                let low = _mm256_madd_epi16(_mm256_maddubs_epi16(points[0], coordinates), _mm256_set1_epi16(1));
                let high = _mm256_madd_epi16(_mm256_maddubs_epi16(points[1], coordinates), _mm256_set1_epi16(1));
                [_mm256_add_epi32(sums[0], low), _mm256_add_epi32(sums[1], high)]
            };
            for (tile, points) in tiles.chunks_exact(lines).enumerate() {
                let mut sums = [[_mm256_setzero_si256(); 2]; Q];
                for query in 0..Q {
                    sums[query] = [_mm256_set1_epi32(-128 * queries[query].sum); 2];
                }
                for line in 0..lines {
                    for query in 0..Q {
                        sums[query] = add(sums[query], points[line], words[query][line]);
                    }
                }
                for query in 0..Q {
                    out[query * count + tile] = PerPoint(cast(sums[query]));
                }
            }
            for (query, out) in queries.iter().zip(out.chunks_exact_mut(count)) {
                for spill in query.spills {
                    for (out, points) in out.iter_mut().zip(tiles[spill.place..].iter().step_by(lines)) {
                        *out = PerPoint(cast(add(cast(out.0), *points, spill.word)));
                    }
                }
            }
        }
    );
}

#[cfg(test)]
mod tests {
    use rand::seq::IndexedRandom;
    use rand::{RngExt, SeedableRng};

    use super::*;
    use crate::Instructions;

    #[test]
    fn every_instruction_set_equals_plain_arithmetic() {
        let random = &mut rand_chacha::ChaCha8Rng::seed_from_u64(0);
        for _ in 0..200 {
            let lines = random.random_range(1..9);
            let tiles = random.random_range(1..12);
            let count = random.random_range(1..=QUERIES);
            let mut draw = |len: usize| -> Vec<i8> {
                (0..len)
                    .map(|_| *[-127, -127, 127, 127, 0, 1, 2, -1, -2, -50].choose(random).unwrap())
                    .collect()
            };
            let points = draw(tiles * lines * 64);
            let coordinates = draw(count * lines * 4);
            let stored: Vec<_> = points
                .as_chunks::<64>()
                .0
                .iter()
                .map(|line| ByteLine(line.map(|value| value as u8 ^ 0x80)))
                .collect();
            let words: Vec<i32> = bytemuck::pod_collect_to_vec(&coordinates);
            let sum = |words: &[i32]| {
                bytemuck::cast_slice::<_, i8>(words)
                    .iter()
                    .map(|&value| i32::from(value))
                    .sum()
            };
            for instructions in Instructions::available() {
                let cpu = Cpu::with(instructions).unwrap();
                let mut out = vec![PerPoint::default(); count * tiles];
                let mut fitted: Vec<_> = words
                    .chunks(lines)
                    .map(|words| (words.to_vec(), vec![], sum(words)))
                    .collect();
                for (words, spills, _) in &mut fitted {
                    dispatch!(cpu.0, simd => fit(simd, words, spills));
                }
                let queries: Vec<_> = fitted
                    .iter()
                    .map(|&(ref words, ref spills, sum)| Code { words, spills, sum })
                    .collect();
                dots(cpu, &stored, &queries, &mut out);
                for (index, point) in (0..out.len()).flat_map(|index| (0..TILE).map(move |point| (index, point))) {
                    let stored = |axis: usize| points[(index % tiles * lines + axis / 4) * 64 + point * 4 + axis % 4];
                    let product = |axis: usize| {
                        i32::from(stored(axis)) * i32::from(coordinates[index / tiles * lines * 4 + axis])
                    };
                    assert_eq!(
                        out[index].0[point],
                        (0..lines * 4).map(product).sum::<i32>(),
                        "{instructions}"
                    );
                }
            }
        }
    }
}
