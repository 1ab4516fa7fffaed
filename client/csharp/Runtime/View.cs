#nullable enable

using System;
using System.Collections.Generic;
using System.IO;
using System.Linq;

namespace Worldmesh
{
    /// <summary>An entity stays one object for as long as it is in view.</summary>
    public sealed class Entity
    {
        /// <summary>Its network id, which no border changes.</summary>
        public long Id { get; internal set; }

        public Guid Uuid { get; internal set; }

        /// <summary>The latest that has come. <see cref="View.PoseOf"/> gives one to draw.</summary>
        public Pose Pose { get; internal set; }

        /// <summary>When it had that pose.</summary>
        public long Tick { get; internal set; }

        /// <summary>Those that the game declares visible, by name.</summary>
        public Value Components { get; internal set; }

        internal Trail Trail { get; } = new();
    }

    /// <summary>
    /// A message from the game. Its tick is the one in which it was sent, in the world of its sender.
    /// </summary>
    public readonly struct Output
    {
        internal Output(string name, long tick, Value value) => (Name, Tick, Value) = (name, tick, value);

        public string Name { get; }
        public long Tick { get; }
        public Value Value { get; }
    }

    /// <summary>What came of one frame.</summary>
    internal sealed class News
    {
        public bool Changed { get; set; }
        public HashSet<Entity> Entered { get; } = new();
        public List<Entity> Exited { get; } = new();
        public HashSet<(int X, int Z)> Chunks { get; } = new();
        public List<Output> Outputs { get; } = new();
    }

    /// <summary>What a player sees.</summary>
    public sealed class View
    {
        private const double StepsPerBlock = 2048;

        // The bits of a pose's first byte that say which parts follow. The others hold its age.
        private const int HasChunk = 1, HasXZ = 2, HasY = 4, HasYaw = 8, HasTilt = 16, LongAge = 7;

        private readonly Dictionary<long, Entity> entities = new(), slots = new();
        private Clock clock = new(1);

        private enum Tag
        {
            Reset = 1, Enter = 3, Components = 6, Exit = 7, Private = 8, Applied = 9, Section = 10, Clear = 11,
            Tick = 14, Motion = 15, Output = 16, Deflated = 17,
        }

        /// <summary>The name of the player's world.</summary>
        public string World { get; private set; } = "";

        /// <summary>The template that the world is an instance of, or "".</summary>
        public string Template { get; private set; } = "";

        public int TickRate { get; private set; } = 1;
        public Extent Extent { get; private set; }

        /// <summary>The newest tick that has come.</summary>
        public long Tick { get; private set; }

        /// <summary>By network id. The player is among them.</summary>
        public IReadOnlyDictionary<long, Entity> Entities => entities;

        public Blocks Blocks { get; } = new();

        /// <summary>The components that only this player is shown, by name.</summary>
        public Value Private { get; private set; }

        /// <summary>The sequence number of the last input whose effect is in view.</summary>
        public long Applied { get; private set; }

        /// <summary>Returns where to draw an entity: a little in the past, so that it moves smoothly.</summary>
        public Pose PoseOf(Entity entity) => entity.Trail.At(clock.TickAt(Clock.Now), Extent);

        /// <summary>Takes a frame, the names of the Welcome, and the time at which the frame came.</summary>
        internal News Apply(byte[] bytes, IReadOnlyList<string> names, double came)
        {
            var news = new News();
            for (var frame = new Reader(bytes); !frame.Done;)
            {
                var (tag, fields) = ((Tag)frame.Byte(), frame.Bytes());
                if (tag != Tag.Deflated)
                {
                    Apply(tag, fields, names, news);
                    continue;
                }
                for (var inner = fields.Inflate(); !inner.Done;) Apply((Tag)inner.Byte(), inner.Bytes(), names, news);
            }
            if (bytes.Length > 0 && (Tag)bytes[0] == Tag.Tick) clock.Hear(Tick, came);
            return news;
        }

        private void Apply(Tag tag, Reader fields, IReadOnlyList<string> names, News news)
        {
            switch (tag)
            {
                case Tag.Tick:
                    Tick = fields.UInt();
                    return;
                case Tag.Output:
                    news.Outputs.Add(new Output(fields.Text(), fields.UInt(), fields.Value(names)));
                    return;
                case Tag.Motion:
                    while (!fields.Done) ReadPose(InSlot(fields.UInt()), fields);
                    break;
                case Tag.Components:
                    InSlot(fields.UInt()).Components = fields.Value(names);
                    break;
                case Tag.Private:
                    Private = fields.Value(names);
                    break;
                case Tag.Applied:
                    Applied = fields.UInt();
                    break;
                case Tag.Enter:
                    news.Entered.Add(Enter(fields, names));
                    break;
                case Tag.Exit:
                    Exit(fields.UInt(), news);
                    break;
                case Tag.Reset:
                    Reset(fields.Text(), fields.Value(names), news);
                    break;
                case Tag.Section or Tag.Clear:
                    var at = (fields.Int(), fields.Int());
                    if (tag == Tag.Clear) Blocks.Clear(at);
                    else Blocks.ReadSection(at, fields);
                    news.Chunks.Add(at);
                    break;
                default:
                    return;
            }
            news.Changed = true;
        }

        private void Reset(string world, Value spec, News news)
        {
            foreach (var slot in slots.Keys.ToList()) Exit(slot, news);
            news.Chunks.UnionWith(Blocks.Chunks.Keys);
            (World, TickRate, Extent) = (world, spec["TickRate"].AsInt(), new Extent(spec));
            (Template, clock) = (spec["Template"].AsString(), new Clock(TickRate));
            Blocks.Reset(Extent);
        }

        private Entity Enter(Reader fields, IReadOnlyList<string> names)
        {
            var (slot, entity) = (fields.UInt(), new Entity { Id = fields.UInt(), Uuid = fields.Uuid() });
            ReadPose(entity, fields);
            entity.Components = fields.Value(names);
            return slots[slot] = entities[entity.Id] = entity;
        }

        private void Exit(long slot, News news)
        {
            var entity = InSlot(slot);
            slots.Remove(slot);
            entities.Remove(entity.Id);
            if (!news.Entered.Remove(entity)) news.Exited.Add(entity);
        }

        private Entity InSlot(long slot) =>
            slots.TryGetValue(slot, out var entity) ? entity : throw new InvalidDataException($"slot {slot} is empty");

        private void ReadPose(Entity entity, Reader fields)
        {
            var (parts, last) = (fields.Byte(), entity.Pose);
            entity.Tick = Tick - (parts >> 5 == LongAge ? fields.UInt() : parts >> 5);
            var (x, y, z) = (last.Position.X, last.Position.Y, last.Position.Z);
            var (column, row) = (Math.Floor(x / Chunk.Width), Math.Floor(z / Chunk.Width));
            double Within(double chunk) => (chunk * Chunk.Width) + (fields.U16() / StepsPerBlock);
            if ((parts & HasChunk) != 0) (column, row) = (fields.Int(), fields.Int());
            if ((parts & HasXZ) != 0) (x, z) = (Within(column), Within(row));
            if ((parts & HasY) != 0) y = fields.F32();
            var (yaw, pitch, roll) = ((parts & HasYaw) != 0 ? fields.F32() : last.Yaw, last.Pitch, last.Roll);
            if ((parts & HasTilt) != 0) (pitch, roll) = (fields.F32(), fields.F32());
            entity.Pose = new Pose(new Vector(x, y, z), pitch, yaw, roll);
            entity.Trail.Add(entity.Tick, entity.Pose, TickRate);
        }
    }
}
