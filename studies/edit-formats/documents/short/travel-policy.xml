<policy>
  <section>
    <title>Trains</title>
    <para>Book through Wayfold at least 10 days ahead. Choose standard class.</para>
  </section>
  <section>
    <title>Hotels</title>
    <para>Breakfast is <emphasis>always covered</emphasis>.</para>
    <para>Upload each receipt to Wayfold.</para>
  </section>
</policy>
