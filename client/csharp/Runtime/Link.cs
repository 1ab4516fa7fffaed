#nullable enable

using System;
using System.Collections.Generic;
using System.Linq;
using System.Text;
using System.Threading.Tasks;

namespace Worldmesh
{
    public enum ConnectionState { Connecting, Connected, Reconnecting, Closed }

    /// <summary>Why a connection has ended.</summary>
    public sealed class ClosedException : Exception
    {
        /// <summary>The code for a player who has left.</summary>
        public const int Normal = 1000;

        /// <summary>The code for a frame that one side could not read.</summary>
        public const int Malformed = 4000;

        /// <summary>The code for a token that is missing, wrong or expired, or a login that the game refused.</summary>
        public const int Refused = 4001;

        internal ClosedException(int code, string? reason)
            : base(string.IsNullOrEmpty(reason) ? $"closed with code {code}" : reason) => Code = code;

        /// <summary>A close code of the protocol.</summary>
        public int Code { get; }

        /// <summary>Whether another connection would end in the same way.</summary>
        internal bool IsFinal => Code is Normal or 1009 or (>= Malformed and <= 4004);
    }

    /// <summary>One connection at a time, to whichever of several servers answers.</summary>
    internal sealed class Link : IDisposable
    {
        /// <summary>The server closes a connection that sends it a larger frame.</summary>
        private const int MaxFrameBytes = 8192;

        private const double FirstPause = 0.1, LongestPause = 3;

        private readonly List<Uri> addresses;
        private readonly Func<Task<string>> greet;
        private readonly Random random = new(Guid.NewGuid().GetHashCode());
        private Connection? connection;
        private Task<string>? hello;
        private int turn, failures;

        /// <summary>When the next connection is to be tried.</summary>
        private double due;

        public Link(IEnumerable<string> servers, Func<Task<string>> greet)
        {
            (addresses, this.greet) = (servers.Select(AddressOf).ToList(), greet);
            if (addresses.Count == 0) throw new ArgumentException("Servers must list at least one URL");
        }

        public ConnectionState State { get; private set; }

        /// <summary>Why the last connection ended.</summary>
        public ClosedException? Error { get; private set; }

        /// <summary>Writes a frame for the server, and throws if that would refuse it for its size.</summary>
        public static string Encode(params (string, Value)[] members)
        {
            var frame = Value.Of(members.Where(member => !member.Item2.IsNull).ToArray()).ToString();
            var size = Encoding.UTF8.GetByteCount(frame);
            if (size > MaxFrameBytes)
            {
                throw new ArgumentException($"{size} bytes is too long: the limit is {MaxFrameBytes}");
            }
            return frame;
        }

        /// <summary>Reports whether there was a connection to send a frame on.</summary>
        public bool Send(string frame)
        {
            if (State == ConnectionState.Connected) connection!.Send(frame);
            return State == ConnectionState.Connected;
        }

        /// <summary>
        /// Takes the next frame that has come. With none, it sees to the next connection if one is due.
        /// </summary>
        public bool TryTake(out (byte[] Bytes, bool IsText, double Came) frame)
        {
            frame = default;
            if (State != ConnectionState.Closed && connection == null && Clock.Now >= due)
            {
                hello = greet();
                connection = new Connection(addresses[turn++ % addresses.Count], hello);
            }
            if (connection == null) return false;
            var ended = connection.Closed.IsCompleted; // Asking first means that no frame can come in between.
            if (connection.TryTake(out frame)) return true;
            if (ended) Recover(connection.Closed.Result);
            return false;
        }

        public void Welcomed() => (State, failures) = (ConnectionState.Connected, 0);

        public void End(ClosedException why)
        {
            if (State == ConnectionState.Closed) return;
            connection?.Dispose();
            (State, Error, connection) = (ConnectionState.Closed, why, null);
        }

        public void Dispose() => End(new(ClosedException.Normal, "the connection was closed by this client"));

        private static Uri AddressOf(string server)
        {
            if (!Uri.TryCreate(server, UriKind.Absolute, out var url) ||
                url.Scheme is not ("http" or "https" or "ws" or "wss"))
            {
                throw new ArgumentException($"a server must be an http or https URL, got \"{server}\"");
            }
            var scheme = url.Scheme.Replace("http", "ws");
            return new Uri($"{scheme}://{url.Authority}{url.AbsolutePath.TrimEnd('/')}/v1/play");
        }

        private void Recover(ClosedException why)
        {
            // Later on, whatever gives tokens may be out of reach for the same reason as the server.
            if (hello!.IsFaulted && State == ConnectionState.Connecting)
            {
                why = new ClosedException(ClosedException.Refused, $"cannot log in: {why.Message}");
            }
            if (why.IsFinal)
            {
                End(why);
                return;
            }
            // The pause grows with each round of the servers, and is random so that a node's clients do not return at
            // once.
            var pause = Math.Min(FirstPause * Math.Pow(2, failures++ / addresses.Count), LongestPause);
            (due, Error, connection) = (Clock.Now + (pause * (1 + random.NextDouble()) / 2), why, null);
            if (State == ConnectionState.Connected) State = ConnectionState.Reconnecting;
        }
    }
}
