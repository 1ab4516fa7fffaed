#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;

namespace Worldmesh
{
    /// <summary>
    /// A component, an input or an output, in the shape of its JSON. A key that is missing gives null, and null reads
    /// as zero or empty. Reading anything else as what it is not throws an <see cref="InvalidCastException"/>.
    /// </summary>
    public readonly struct Value
    {
        /// <summary>Bounds the stack. It is far above what a codec writes.</summary>
        internal const int MaxDepth = 1000;

        private Value(object? held) => Held = held;

        public bool IsNull => Held == null;

        /// <summary>Null, a bool, long, ulong, double or string, or a list or dictionary of values.</summary>
        internal object? Held { get; }

        public Value this[string key] =>
            !IsNull && As<Dictionary<string, Value>>("an object").TryGetValue(key, out var value) ? value : default;

        public static implicit operator Value(bool value) => new(value);
        public static implicit operator Value(int value) => new((long)value);
        public static implicit operator Value(long value) => new(value);
        public static implicit operator Value(ulong value) => value <= long.MaxValue ? new((long)value) : new(value);
        public static implicit operator Value(double value) => new(value);
        public static implicit operator Value(string? value) => new(value);
        public static implicit operator Value(Guid value) => new(value.ToString());
        public static implicit operator Value(List<Value>? items) => new(items);
        public static implicit operator Value(Dictionary<string, Value>? members) => new(members);

        /// <summary>Returns an object, as in <c>Value.Of(("X", 1), ("Z", 0))</c>.</summary>
        public static Value Of(params (string Key, Value Value)[] members) =>
            members.ToDictionary(m => m.Key, m => m.Value);

        public static Value Of<T>(List<T>? items, Func<T, Value> write) => items?.Select(write).ToList();

        public static Value Of<T>(Dictionary<string, T>? members, Func<T, Value> write) =>
            members?.ToDictionary(m => m.Key, m => write(m.Value));

        /// <summary>Returns an object of the members that are not null.</summary>
        public static Value WithoutNulls(Dictionary<string, Value> members) =>
            members.Where(m => !m.Value.IsNull).ToDictionary(m => m.Key, m => m.Value);

        public static Value OrNull<T>(T? value, Func<T, Value> write) where T : class =>
            value == null ? default : write(value);

        public static Value OrNull<T>(T? value, Func<T, Value> write) where T : struct =>
            value == null ? default : write(value.Value);

        /// <exception cref="FormatException">The text is not JSON.</exception>
        public static Value Parse(string json) => new JsonReader(json).ReadAll();

        public bool AsBool() => !IsNull && As<bool>("true or false");
        public int AsInt() => checked((int)AsLong());
        public long AsLong() => IsNull ? 0 : As<long>("a long");
        public ulong AsULong() => Held is ulong large ? large : checked((ulong)AsLong());
        public string AsString() => IsNull ? "" : As<string>("text");

        public Guid AsGuid() => IsNull ? Guid.Empty
            : Guid.TryParse(AsString(), out var id) ? id : throw new InvalidCastException($"{this} is not a UUID");

        public double AsDouble() => Held switch
        {
            null => 0,
            long whole => whole,
            ulong large => large,
            _ => As<double>("a number"),
        };

        public List<T> AsList<T>(Func<Value, T> read) =>
            IsNull ? new() : As<List<Value>>("an array").Select(read).ToList();

        public Dictionary<string, T> AsMap<T>(Func<Value, T> read) =>
            IsNull ? new() : As<Dictionary<string, Value>>("an object").ToDictionary(m => m.Key, m => read(m.Value));

        /// <summary>Reads one of the components in a set of them, if it is there.</summary>
        public bool TryGet<T>(Kind<T> kind, out T component)
        {
            var value = this[kind.Name];
            component = value.IsNull ? default! : kind.Read(value);
            return !value.IsNull;
        }

        /// <summary>Returns JSON.</summary>
        /// <exception cref="ArgumentException">It holds a number that is not finite.</exception>
        public override string ToString() => JsonWriter.Write(this);

        private T As<T>(string what) => Held is T held ? held : throw new InvalidCastException($"{this} is not {what}");
    }

    /// <summary>A game's component, input or output, as <c>worldmesh gen --lang csharp</c> declares it.</summary>
    public sealed class Kind<T>
    {
        public Kind(string name, Func<Value, T> read, Func<T, Value> write) =>
            (Name, Read, Write) = (name, read, write);

        public string Name { get; }
        public Func<Value, T> Read { get; }
        public Func<T, Value> Write { get; }
    }
}
