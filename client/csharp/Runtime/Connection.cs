#nullable enable

using System;
using System.Collections.Concurrent;
using System.IO;
using System.Net.WebSockets;
using System.Text;
using System.Threading;
using System.Threading.Tasks;

namespace Worldmesh
{
    /// <summary>
    /// One WebSocket. It alone runs on other threads, and it meets the game's thread only at its two queues.
    /// </summary>
    internal sealed class Connection : IDisposable
    {
        /// <summary>The close code of a connection that ended without one.</summary>
        public const int Broken = 1006;

        /// <summary>
        /// A game that has left this many bytes untaken, as one in the background may, starts afresh.
        /// </summary>
        private const long MaxUntaken = 64 << 20;

        private static readonly TimeSpan Silence = TimeSpan.FromSeconds(10);

        private readonly ConcurrentQueue<(byte[] Bytes, bool IsText, double Came)> incoming = new();
        private readonly ConcurrentQueue<string> outgoing = new();
        private readonly SemaphoreSlim sendable = new(0);
        private readonly CancellationTokenSource life = new(Silence);
        private long untaken;

        public Connection(Uri address, Task<string> hello) => Closed = Task.Run(() => Run(address, hello));

        /// <summary>Gives how the connection ended, after its last frame has been queued. It never fails.</summary>
        public Task<ClosedException> Closed { get; }

        public void Send(string frame)
        {
            outgoing.Enqueue(frame);
            sendable.Release();
        }

        public bool TryTake(out (byte[] Bytes, bool IsText, double Came) frame)
        {
            if (!incoming.TryDequeue(out frame)) return false;
            Interlocked.Add(ref untaken, -frame.Bytes.Length);
            return true;
        }

        /// <summary>Breaks the connection, which leaves the player in the world for the grace period.</summary>
        public void Dispose() => life.Cancel();

        private async Task<ClosedException> Run(Uri address, Task<string> hello)
        {
            try
            {
                using var socket = new ClientWebSocket();
                await Task.WhenAny(hello, Task.Delay(Timeout.Infinite, life.Token));
                life.Token.ThrowIfCancellationRequested();
                Send(await hello);
                await socket.ConnectAsync(address, life.Token);
                _ = Write(socket); // When that fails, so does the reading.
                await Read(socket);
                var closed = new ClosedException((int?)socket.CloseStatus ?? Broken, socket.CloseStatusDescription);
                await Task.WhenAny(socket.CloseOutputAsync(socket.CloseStatus ?? default, null, life.Token));
                return closed;
            }
            catch (Exception error)
            {
                return new ClosedException(Broken, error.Message);
            }
            finally
            {
                life.Cancel();
            }
        }

        private async Task Write(WebSocket socket)
        {
            while (true)
            {
                await sendable.WaitAsync(life.Token);
                outgoing.TryDequeue(out var frame);
                var bytes = new ArraySegment<byte>(Encoding.UTF8.GetBytes(frame!));
                await socket.SendAsync(bytes, WebSocketMessageType.Text, true, life.Token);
            }
        }

        /// <summary>Returns when the server closes the connection.</summary>
        private async Task Read(WebSocket socket)
        {
            var (piece, frame) = (new byte[16 << 10], new MemoryStream());
            while (true)
            {
                var got = await socket.ReceiveAsync(new ArraySegment<byte>(piece), life.Token);
                if (got.MessageType == WebSocketMessageType.Close) return;
                if (Interlocked.Add(ref untaken, got.Count) > MaxUntaken) throw new IOException("the game fell behind");
                life.CancelAfter(Silence);
                frame.Write(piece, 0, got.Count);
                if (!got.EndOfMessage) continue;
                incoming.Enqueue((frame.ToArray(), got.MessageType == WebSocketMessageType.Text, Clock.Now));
                frame.SetLength(0);
            }
        }
    }
}
