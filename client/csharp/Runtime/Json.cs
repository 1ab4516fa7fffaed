#nullable enable

using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Worldmesh
{
    /// <summary>.NET Standard has no JSON of its own, and a library for it would clash with a game's.</summary>
    internal sealed class JsonReader
    {
        private readonly string text;
        private int at;

        public JsonReader(string text) => this.text = text;

        public Value ReadAll()
        {
            var value = Read(0);
            SkipSpace();
            return at == text.Length ? value : throw Unexpected();
        }

        private Value Read(int depth)
        {
            if (depth > Value.MaxDepth) throw Unexpected();
            if (Take("null")) return default;
            if (Take("true")) return true;
            if (Take("false")) return false;
            if (Take("\"")) return RestOfText();
            if (Take("["))
            {
                var items = new List<Value>();
                while (More("]", items.Count == 0)) items.Add(Read(depth + 1));
                return items;
            }
            if (!Take("{")) return Number();
            var members = new Dictionary<string, Value>();
            while (More("}", members.Count == 0))
            {
                var key = Take("\"") ? RestOfText() : throw Unexpected();
                members[key] = Take(":") ? Read(depth + 1) : throw Unexpected();
            }
            return members;
        }

        private bool More(string end, bool first) => !Take(end) && (first || Take(",") ? true : throw Unexpected());

        private Value Number()
        {
            var start = at;
            while (at < text.Length && "+-.0123456789eE".IndexOf(text[at]) >= 0) at++;
            var (digits, culture) = (text.Substring(start, at - start), CultureInfo.InvariantCulture);
            if (digits == "-0") return -0.0;
            if (long.TryParse(digits, NumberStyles.AllowLeadingSign, culture, out var whole)) return whole;
            if (ulong.TryParse(digits, NumberStyles.None, culture, out var large)) return large;
            return double.TryParse(digits, NumberStyles.Float, culture, out var number) ? number : throw Unexpected();
        }

        private string RestOfText()
        {
            var rest = new StringBuilder();
            for (var c = Next(); c != '"'; c = Next()) rest.Append(c == '\\' ? Escaped() : c);
            return rest.ToString();
        }

        private char Escaped()
        {
            var letter = Next();
            if (letter == 'u')
            {
                var digits = new string(new[] { Next(), Next(), Next(), Next() });
                return (char)ushort.Parse(digits, NumberStyles.AllowHexSpecifier, CultureInfo.InvariantCulture);
            }
            var index = "\"\\/bfnrt".IndexOf(letter);
            return index >= 0 ? "\"\\/\b\f\n\r\t"[index] : throw Unexpected();
        }

        private char Next() => at < text.Length ? text[at++] : throw Unexpected();

        private bool Take(string token)
        {
            SkipSpace();
            if (string.CompareOrdinal(text, at, token, 0, token.Length) != 0) return false;
            at += token.Length;
            return true;
        }

        private void SkipSpace()
        {
            while (at < text.Length && text[at] is ' ' or '\t' or '\r' or '\n') at++;
        }

        private FormatException Unexpected() => new($"the text stops being JSON at character {at}");
    }

    internal static class JsonWriter
    {
        public static string Write(Value value) => Append(new StringBuilder(), value, 0).ToString();

        private static StringBuilder Append(StringBuilder json, Value value, int depth)
        {
            if (depth > Value.MaxDepth) throw new ArgumentException($"a value may be {Value.MaxDepth} levels deep");
            var comma = "";
            switch (value.Held)
            {
                case List<Value> items:
                    json.Append('[');
                    foreach (var item in items)
                    {
                        Append(json.Append(comma), item, depth + 1);
                        comma = ",";
                    }
                    return json.Append(']');
                case Dictionary<string, Value> members:
                    json.Append('{');
                    foreach (var member in members)
                    {
                        Append(Quote(json.Append(comma), member.Key).Append(':'), member.Value, depth + 1);
                        comma = ",";
                    }
                    return json.Append('}');
                case string text:
                    return Quote(json, text);
                case bool truth:
                    return json.Append(truth ? "true" : "false");
                case double number when !Space.IsFinite(number):
                    throw new ArgumentException($"a number must be finite, got {number}");
                case IFormattable number:
                    return json.Append(number.ToString(number is double ? "R" : null, CultureInfo.InvariantCulture));
                default:
                    return json.Append("null");
            }
        }

        private static StringBuilder Quote(StringBuilder json, string text)
        {
            json.Append('"');
            foreach (var c in text)
            {
                if (c < ' ') json.Append("\\u").Append(((int)c).ToString("x4", CultureInfo.InvariantCulture));
                else json.Append(c is '"' or '\\' ? "\\" : "").Append(c);
            }
            return json.Append('"');
        }
    }
}
