#nullable enable

using System;
using System.Collections.Generic;
using System.Reflection;

namespace Worldmesh.Tests
{
    /// <summary>
    /// Runs the story that is named, with the servers that follow, or all the tests that need no server.
    /// </summary>
    internal static class Program
    {
        public static void Check(bool holds, string what)
        {
            if (!holds) throw new InvalidOperationException($"failed: {what}");
        }

        public static void Same<T>(T got, T want, string what) =>
            Check(EqualityComparer<T>.Default.Equals(got, want), $"{what}: got {got}, want {want}");

        public static T Throws<T>(Action act) where T : Exception
        {
            try
            {
                act();
            }
            catch (T error)
            {
                return error;
            }
            throw new InvalidOperationException($"failed: no {typeof(T).Name} was thrown");
        }

        private static void Main(string[] args)
        {
            if (args[0] != nameof(Alone))
            {
                typeof(Stories).GetMethod(args[0])!.Invoke(new Stories(args[1..]), null);
                return;
            }
            foreach (var test in typeof(Alone).GetMethods(BindingFlags.Public | BindingFlags.Static))
            {
                test.Invoke(null, null);
            }
        }
    }
}
