#nullable enable

using System;
using System.Collections.Generic;
using System.IO;

namespace Worldmesh
{
    /// <summary>What one position holds. Its name is empty if that is only a fluid.</summary>
    public sealed class Cell
    {
        public string Name { get; internal set; } = "";
        public string Fluid { get; internal set; } = "";
        public int Rotation { get; internal set; }
        public int Filler { get; internal set; }
        public int Support { get; internal set; }
        public int FluidLevel { get; internal set; }
    }

    /// <summary>A column of blocks, 32 wide. X and Z are in chunks.</summary>
    public sealed class Chunk
    {
        public const int Width = 32;

        internal Chunk(int x, int z) => (X, Z) = (x, z);

        public int X { get; }
        public int Z { get; }

        /// <summary>
        /// By level, which is Y / 32: runs of equal cells, at indexes of x + 32 z + 1024 y. Empty cells have no run.
        /// </summary>
        public Dictionary<int, IReadOnlyList<(int Start, int End, Cell Cell)>> Sections { get; } = new();
    }

    /// <summary>
    /// Where a ray met a block. The normal points out of that face, so a new block goes at their sum.
    /// </summary>
    public readonly struct BlockHit
    {
        internal BlockHit(Vector block, Vector normal, double distance, Cell cell) =>
            (Block, Normal, Distance, Cell) = (block, normal, distance, cell);

        public Vector Block { get; }
        public Vector Normal { get; }
        public double Distance { get; }
        public Cell Cell { get; }
    }

    /// <summary>The blocks that a player has been shown.</summary>
    public sealed class Blocks
    {
        private const int MaxRay = 1024;
        private const int SectionCells = Chunk.Width * Chunk.Width * Chunk.Width;

        private readonly Dictionary<(int X, int Z), Chunk> chunks = new();
        private Extent extent;

        public IReadOnlyDictionary<(int X, int Z), Chunk> Chunks => chunks;

        /// <summary>Returns the cell that holds a point, unless it is empty or out of view.</summary>
        public Cell? At(Vector point)
        {
            var block = extent.Wrap(point.Floor());
            var (x, y, z) = ((int)block.X, (int)block.Y, (int)block.Z);
            if (!chunks.TryGetValue((x >> 5, z >> 5), out var chunk)) return null;
            if (!chunk.Sections.TryGetValue(y >> 5, out var runs)) return null;
            var index = (x & 31) + (32 * (z & 31)) + (1024 * (y & 31));
            for (int low = 0, high = runs.Count; low < high;)
            {
                var middle = (low + high) / 2;
                if (index < runs[middle].Start) high = middle;
                else if (index >= runs[middle].End) low = middle + 1;
                else return runs[middle].Cell;
            }
            return null;
        }

        /// <summary>Returns the first block on a line. By default any block stops it, and no fluid.</summary>
        public BlockHit? Cast(Vector from, Vector direction, double reach, Func<Cell, bool>? stops = null)
        {
            var (way, block, normal) = (direction * (1 / direction.Length), from.Floor(), default(Vector));
            if (!(reach <= MaxRay && from.Length < int.MaxValue && way.Length > 0))
            {
                throw new ArgumentException($"a ray needs a finite start, a direction, and a reach within {MaxRay}");
            }
            double Leaves(Axis a) =>
                way[a] == 0 ? double.PositiveInfinity : (block[a] + (way[a] > 0 ? 1 : 0) - from[a]) / way[a];
            for (double distance = 0; distance <= reach;)
            {
                if (At(block) is { } cell && (stops?.Invoke(cell) ?? cell.Name.Length > 0))
                {
                    return new BlockHit(block, normal, distance, cell);
                }
                var axis = Leaves(Axis.Y) < Leaves(Axis.X) ? Axis.Y : Axis.X;
                if (Leaves(Axis.Z) < Leaves(axis)) axis = Axis.Z;
                distance = Leaves(axis);
                normal = default(Vector).With(axis, -Math.Sign(way[axis]));
                block -= normal;
            }
            return null;
        }

        internal void Reset(Extent world)
        {
            chunks.Clear();
            extent = world;
        }

        internal void Clear((int X, int Z) at) => chunks.Remove(at);

        internal void ReadSection((int X, int Z) at, Reader fields)
        {
            if (!chunks.TryGetValue(at, out var chunk)) chunks[at] = chunk = new Chunk(at.X, at.Z);
            var (level, cells, palette) = (fields.Int(), fields.Bytes(), new List<Cell>());
            var runs = new List<(int Start, int End, Cell Cell)>();
            for (var start = 0; !cells.Done;)
            {
                var (length, number) = (cells.UInt(), cells.UInt());
                if (number == palette.Count + 1) palette.Add(ReadCell(cells));
                if (length > SectionCells - start || number > palette.Count)
                {
                    throw new InvalidDataException("a run lies outside its section or its palette");
                }
                if (number > 0) runs.Add((start, start + (int)length, palette[(int)number - 1]));
                start += (int)length;
            }
            chunk.Sections[level] = runs;
        }

        private static Cell ReadCell(Reader cells) => new()
        {
            Name = cells.Text(),
            Fluid = cells.Text(),
            Rotation = (int)cells.UInt(),
            Filler = (int)cells.UInt(),
            Support = (int)cells.UInt(),
            FluidLevel = (int)cells.UInt(),
        };
    }
}
